;;; Holds a list, waits for the pipe "go" to end, and then works for ever, three parts to one.
(define hoard (map (lambda (i) (make-vector 100 i)) (iota 10000)))
(define latest #f)

(define-syntax-rule (work rounds)
  (do ((i 0 (+ i 1))) ((= i rounds))
    (set! latest (make-vector 6 (let loop ((j 0) (sum 0))
                                  (if (< j 100) (loop (+ j 1) (logxor sum j)) sum))))))

(define (three-parts) (work 24000))
(define (one-part) (work 8000))
(set! three-parts three-parts)
(set! one-part one-part)

(call-with-input-file "go" read-char)
(while #t (three-parts) (one-part))
