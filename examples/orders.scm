;; A service that ranks and renders orders, and never forgets a receipt. It ends after a minute.
(use-modules ((srfi srfi-1) #:select (list-tabulate)) (srfi srfi-9))

(define-record-type <receipt> (make-receipt number text) receipt?
  (number receipt-number) (text receipt-text))

(define receipt-cache (make-hash-table))

(define (median-price prices)
  (list-ref (sort prices (lambda (a b) (< a b))) (quotient (length prices) 2)))

(define (render-order prices)
  (string-join (map number->string prices) ", "))

(define (remember-receipt! number text)
  (hashv-set! receipt-cache number (make-receipt number (string-copy text))))

(define (handle-order number)
  (let ((prices (list-tabulate 2000 (lambda (item) (random 100000)))))
    (when (positive? (median-price prices))
      (remember-receipt! number (render-order prices)))))

(let ((end (+ (current-time) 60)))
  (do ((number 0 (1+ number))) ((>= (current-time) end))
    (handle-order number)))
