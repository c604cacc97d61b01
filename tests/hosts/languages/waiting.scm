;;; A thread that is blocked inside a Scheme procedure for nearly all its life.
(use-modules (ice-9 threads))

(define (wait-a-while)
  (usleep 300000)
  #t)

(define (main)
  (join-thread (call-with-new-thread (lambda () (and (wait-a-while) 'done)))))
