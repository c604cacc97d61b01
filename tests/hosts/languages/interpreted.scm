;; Procedures of several shapes, for the evaluator.  `main` prints the time that each took.

(define (fib n) (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2)))))

;; Its frame is in its last call most of the time, so collections wipe it.
(define (recurses) (+ (fib 10) (fib 19)))

;; The frames of these never hold their closures while they wait.
(define (increments) (1+ (decrements)))
(define (decrements) (1- (fib 19)))

(define (loops)
  (let loop ((i 0) (sum 0))
    (if (< i 12000) (loop (+ i 1) (logxor sum i)) sum)))
(define alias loops)

(define (builds n) (if (zero? n) '() (cons (list n) (builds (- n 1)))))

(define* (sorts #:key (size 800))
  (let ((sorted (sort (map (lambda (i) (modulo (* i 7919) size)) (iota size))
                      (lambda (a b) (< a b)))))
    (car sorted)))

;; All its time is in a primitive, after its closure's slot has been reused.
(define (multiplies a b) (* a b))
(define big (expt 7 8000))

(define (logged procedure) (lambda arguments (apply procedure arguments)))
(define wrapped (logged (lambda (n) (do ((i 0 (+ i 1))) ((= i n))))))

(define spent (make-hash-table))

(define-syntax-rule (timed name call)
  (let ((start (get-internal-run-time)))
    call
    (hashq-set! spent 'name (+ (hashq-ref spent 'name 0) (- (get-internal-run-time) start)))))

(define (main rounds)
  (do ((i 0 (+ i 1))) ((= i rounds))
    (timed recurses (recurses))
    (timed increments (increments))
    (timed loops (alias))
    (timed builds (builds 5000))
    (timed sorts (sorts))
    (timed multiplies (do ((i 0 (+ i 1))) ((= i 60)) (multiplies big big)))
    (timed wrapped (wrapped 15000)))
  (hash-for-each (lambda (name time) (simple-format #t "~A ~A\n" name time)) spent))
