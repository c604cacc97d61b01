;;; Threads that wake from a deep stack, and then move it by growing it, or free it by ending.
(use-modules (ice-9 threads))

(define (descend depth leaf)
  (if (zero? depth) (leaf) (+ 1 (descend (- depth 1) leaf))))

(define (nap-and-grow)
  (do ((depth 500 (* 2 depth))) ((> depth 4000))
    (descend depth (lambda () (usleep 300) (descend (* 2 depth) (const 0))))))

;; Guile itself can crash when it collects while a stack moves.
(gc-disable)
(do ((round 0 (+ round 1))) ((= round 400))
  (for-each join-thread (map (lambda (_) (call-with-new-thread nap-and-grow)) (iota 3))))
