;; A web server that never forgets a receipt. It prints its port, and ends at /quit.
(use-modules (srfi srfi-9) (web request) (web server) (web uri))

(define-record-type <receipt> (make-receipt number text) receipt?
  (number receipt-number) (text receipt-text))

(define receipt-cache (make-hash-table))
(define requests 0)

(define (remember-receipt! number)
  (let ((text (make-string 20000 #\x))) ; the leak
    (hashv-set! receipt-cache number (make-receipt number text))))

(define (handle request body)
  (when (string=? (uri-path (request-uri request)) "/quit")
    (primitive-exit 0))
  (set! requests (1+ requests))
  (remember-receipt! requests)
  (values '((content-type text/plain)) (make-string 3000 #\y)))

(let ((listener (socket PF_INET SOCK_STREAM 0)))
  (bind listener AF_INET INADDR_LOOPBACK 0)
  (listen listener 128)
  (format #t "~a~%" (sockaddr:port (getsockname listener)))
  (force-output)
  (run-server handle 'http `(#:socket ,listener)))
