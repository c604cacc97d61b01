;; Keeps N objects of each type, in every kind of holder. What is built in counts as a difference
;; between two values of N, which must have as many digits.
(use-modules (ice-9 threads) (oop goops) (rnrs bytevectors) (srfi srfi-9))

(define n (string->number (cadr (command-line))))

(define-record-type <order> (make-order item) order? (item order-item))
(define-record-type <größe> (make-size a b) size? (a size-a) (b size-b))
(define-class <shape> () (sides #:init-value 3))

(define (many make)
  (let ((objects (make-vector n #f)))
    (do ((i 0 (1+ i))) ((= i n) objects)
      (vector-set! objects i (make i)))))

(define orders (many (lambda (i) (make-order (make-string 40 #\x)))))
(define sizes (make-parameter #f))
(define shapes (make-fluid #f))
(define blobs (make-fluid (many (lambda (i) (make-bytevector 100 0)))))
(define tables (make-thread-local-fluid #f))

(sizes (many (lambda (i) (make-size i i))))
(fluid-set! tables (many (lambda (i) (make-hash-table))))
;; More fluids than a thread's cache has room for.
(define others (map make-fluid (iota 200)))
(do ((round 0 (1+ round))) ((= round 20))
  (for-each (lambda (fluid) (fluid-set! fluid round)) others))
(fluid-set! shapes (many (lambda (i) (make <shape>))))
