;;; Procedures for the tests of the (rtprof) module to profile.  The module is not declarative, so
;;; that the compiler keeps every call.

(define-module (work)
  #:declarative? #f
  #:export (spin burn light heavy fib ping descend churn loop-nest
            greeting squares stamp remember total print-facts))

(define (spin count)
  (let loop ((i 0) (sum 0))
    (if (< i count) (loop (1+ i) (logxor sum i)) sum)))

(define (burn seconds)
  (let ((end (+ (get-internal-run-time) (* seconds internal-time-units-per-second))))
    (while (< (get-internal-run-time) end)
      (spin 100000))))

(define (light) (burn 0.2) 'light)
(define (heavy) (burn 0.4) 'heavy)

(define (fib n)
  (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2)))))

(define (ping n) (if (zero? n) 'done (pong (1- n))))
(define (pong n) (ping n))

(define (descend depth thunk)
  (list (if (zero? depth) (thunk) (descend (1- depth) thunk))))

(define (churn count)
  (let loop ((i 0) (last #f))
    (if (< i count) (loop (1+ i) (make-vector 15 i)) (vector-length last))))

(define (loop-nest cells rows columns)
  (do ((row 0 (1+ row))) ((= row rows))
    (vector-set! cells 0 row) ; outer
    (do ((column 0 (1+ column))) ((= column columns))
      (vector-set! cells 1 column)))) ; inner

(define (greeting name) (string-append "hello " name))
(define (squares numbers) (map (lambda (n) (* n n)) numbers))
(define stamps 0)
(define (stamp name) (set! stamps (1+ stamps)) (list name stamps))
(define kept #f)
(define (remember value) (set! kept value))
(define (total numbers) (let loop ((rest numbers)) (if (null? rest) 0 (loop (cdr rest)))))

(define (print-facts . facts)
  (unless (null? facts)
    (simple-format #t "~A ~A\n" (car facts) (cadr facts))
    (apply print-facts (cddr facts))))
