;; A heap of records, strings, lists and tables, for snapshots.
(use-modules (srfi srfi-9))

(define-record-type <entry> (make-entry account memo amounts) entry?
  (account entry-account) (memo entry-memo) (amounts entry-amounts))
(define-record-type <account> (make-account number) account? (number account-number))

(define ledger (make-hash-table))

(define (main entries)
  (do ((i 0 (1+ i))) ((= i entries))
    (hashv-set! ledger i (make-entry (make-account i) (number->string i) (list i (* i 0.5))))))
