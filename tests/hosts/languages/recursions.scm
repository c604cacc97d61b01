;;; Two callers reach `bottom` through a deep recursion, three times and once.
(use-modules (rnrs bytevectors))

(define (bottom)
  (usleep 200000)
  (list (make-bytevector 8000000)))

(define (by-itself n) (if (zero? n) (list (bottom)) (list (by-itself (- n 1)))))

(define (ping n) (if (zero? n) (list (bottom)) (list (pong (- n 1)))))
(define (pong n) (list (ping (- n 1))))

(define table (make-hash-table))
(hash-set! table 0 0)
(define (through-c n)
  (if (zero? n) (list (bottom)) (list (hash-fold (lambda (k v r) (list (through-c (- n 1)))) 0 table))))

(define (often recurse n) (list (recurse n) (recurse n) (recurse n)))
(define (seldom recurse n) (list (recurse n)))
(define (main recurse n) (list (often recurse n) (seldom recurse n)))
