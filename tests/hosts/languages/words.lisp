;;; Computes, leaks, and goes from Lisp through ECL's own sort back into Lisp.
(defvar *archive* nil)

(defun count-steps (n)
  (loop until (= n 1) count t do (setf n (if (evenp n) (ash n -1) (1+ (* 3 n))))))

(defun fewer-steps (a b)
  (< (count-steps a) (count-steps b)))

(defun archive-page ()
  (push (make-array 10000) *archive*)
  nil)

(defun run-all (rounds)
  (dotimes (round rounds)
    (archive-page)
    (sort (loop for n from 1 to 30 collect n) #'fewer-steps)))
