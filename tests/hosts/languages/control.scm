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

;; Every level allocates, so collections fall between the stack's moves. One more comes at the bottom.
(define (descend-allocating n)
  (if (zero? n)
      (begin (gc) '())
      (let ((cell (make-vector 4 n))) (cons cell (descend-allocating (- n 1))))))

(define (grow-stack)
  (check 'allocating (= (length (descend-allocating 100000)) 100000))
  (check 'descend (= (descend 400000) 400000)))

(define (jump)
  (check 're-enter (= (re-enter 50000) 50000))
  (check 'generate (= (generate 20000) 20000))
  (check 'escape (= (escape-through-c 5000) 5000))
  #t)

;; Guile 3.0.8 fails by itself if one thread collects while another one's stack grows. So only one
;; thread at a time recurses deeply, and the collector stays on throughout.
(define (main)
  (let ((child (primitive-fork)))
    (grow-stack)
    (jump)
    (when (zero? child) (primitive-exit 0))
    (check 'child (zero? (cdr (waitpid child)))))
  (check 'thread (join-thread (call-with-new-thread (lambda () (grow-stack) #t))))
  (check 'threads (and-map join-thread (map (lambda (i) (call-with-new-thread jump)) (iota 3))))
  (display "done\n"))
