;; Methods of one generic function, of which one calls the next.
(use-modules (oop goops))

(define-class <shape> ())
(define-class <circle> (<shape>))

(define-syntax-rule (spin n)
  (let loop ((i 0) (sum 0)) (if (< i n) (loop (+ i 1) (logxor sum i)) sum)))

(define-method (area (shape <shape>) n) (spin n))
(define-method (area (shape <circle>) (n <integer>)) (+ (spin n) (next-method)))
(define-method (area (name <string>) . sizes) (spin (car sizes)))

(define (main n)
  (do ((i 0 (+ i 1))) ((= i 50))
    (area (make <circle>) n)
    (area "square" n)))
