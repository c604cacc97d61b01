;;; Everything that moves or replaces the VM's stack. Prints "done" if each gave the right answer.
(use-modules (ice-9 threads) (ice-9 control))

(define (check what ok?)
  (unless ok? (error "wrong answer" what)))

(define (descend n)
  (if (zero? n) 0 (+ 1 (descend (- n 1)))))

(define (re-enter times)
  (let* ((count 0)
         (again (call/cc (lambda (k) k))))
    (set! count (+ count 1))
    (if (< count times) (again again) count)))

(define (generate times)
  (let ((tag (make-prompt-tag)))
    (let loop ((resume (lambda () (do ((i 0 (+ i 1))) (#f) (abort-to-prompt tag i)))))
      (call-with-prompt tag resume
        (lambda (k i) (if (< i times) (loop k) i))))))

(define (escape-through-c times)
  (do ((i 0 (+ i 1))) ((= i times) i)
    (let/ec leave (sort (list 3 1 2) (lambda (a b) (leave a))))))

;; Guile 3.0.8 crashes by itself if one thread collects while another one's stack grows.
(define (exercise)
  (gc-disable)
  (check 'descend (= (descend 300000) 300000))
  (gc-enable)
  (check 're-enter (= (re-enter 5000) 5000))
  (check 'generate (= (generate 20000) 20000))
  (check 'escape (= (escape-through-c 5000) 5000))
  #t)

(define (main)
  (let ((child (primitive-fork)))
    (exercise)
    (when (zero? child) (primitive-exit 0))
    (check 'child (zero? (cdr (waitpid child)))))
  (check 'threads (and-map join-thread (map (lambda (i) (call-with-new-thread exercise)) (iota 3))))
  (display "done\n"))
