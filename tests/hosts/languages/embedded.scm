;;; The Scheme half of embeds_guile.c.
(define (inner-scheme)
  (c-burn)
  #t)

(define (outer-scheme)
  (c-calls-back inner-scheme)
  #t)

(define (descend n)
  (if (zero? n) (begin (c-burn) 0) (+ 1 (descend (- n 1)))))

(define (deep)
  (+ 1 (descend 1000000)))

(define (tail-calls)
  (inner-scheme))

(define (outside profile thunk)
  (profile thunk)
  #t)
