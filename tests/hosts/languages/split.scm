;;; Two procedures that call nothing, so the VM never notes where it is.
(define (three-parts n)
  (let loop ((i 0) (sum 0))
    (if (< i n) (loop (+ i 1) (logxor sum i)) sum)))

(define (one-part n)
  (let loop ((i 0) (sum 0))
    (if (< i n) (loop (+ i 1) (logxor sum i)) sum)))

(define (main rounds)
  (do ((round 0 (+ round 1))) ((= round rounds))
    (three-parts 3000)
    (one-part 1000)))
