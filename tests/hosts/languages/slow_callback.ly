\version "2.24.0"

#(define (collatz-steps n)
   (let loop ((n n) (steps 0))
     (cond ((= n 1) steps)
           ((even? n) (loop (quotient n 2) (+ steps 1)))
           (else (loop (+ (* 3 n) 1) (+ steps 1))))))

#(define (slow-stem-length grob)
   (do ((i 1 (+ i 1)) (sum 0 (+ sum (collatz-steps i))))
       ((= i 1500) (+ 7 (modulo sum 2)))))

#(define (slow-color grob)
   (let loop ((i 0) (shade 0))
     (if (< i 200000)
         (loop (+ i 1) (logxor shade i))
         (rgb-color 0 0 (/ (modulo shade 5) 5)))))

{
  \override Stem.length = #slow-stem-length
  \override NoteHead.color = #slow-color
  \repeat unfold 6 { c'4 d' e' f' }
}
