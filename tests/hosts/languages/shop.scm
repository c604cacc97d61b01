;;; Allocates known amounts of several types, leaks, and goes from Scheme through C into Scheme.
(use-modules (srfi srfi-9) (system base compile))

(define-record-type <item> (make-item sku price weight) item?
  (sku item-sku) (price item-price) (weight item-weight))

(define latest #f)
(define receipts '())

(define (make-pairs count)              ; 16 bytes each
  (do ((i 0 (+ i 1))) ((= i count)) (set! latest (cons i i))))

(define (make-records count)            ; 32 bytes each
  (do ((i 0 (+ i 1))) ((= i count)) (set! latest (make-item i i i))))

(define (make-strings count)
  (do ((i 0 (+ i 1))) ((= i count)) (set! latest (make-string 100 #\x))))

(define (remember! id)                  ; 4096 bytes each
  (set! receipts (cons (make-vector 500 id) receipts)))

(define (médiane numbers)
  (car (sort numbers
             (lambda (a b) (< (* a a) (* b b))))))

(define in-memory
  (compile '(begin (define (compiled-in-memory n) (make-vector n 0)) compiled-in-memory)
           #:env (current-module)))

(define (main rounds)
  (do ((round 0 (+ round 1))) ((= round rounds))
    (make-pairs 10000)
    (make-records 10000)
    (make-strings 1000)
    (do ((i 0 (+ i 1))) ((= i 10)) (remember! i) (set! latest (in-memory 1000)))
    (médiane (iota 2000))))
