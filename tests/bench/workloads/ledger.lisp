;;; The same heap as in ledger.scm.
(defstruct entry account memo amounts)
(defstruct account number)

(defvar *ledger* (make-hash-table))

(defun main (entries)
  (dotimes (i entries)
    (setf (gethash i *ledger*)
          (make-entry :account (make-account :number i) :memo (princ-to-string i)
                      :amounts (list i (* i 0.5d0))))))
