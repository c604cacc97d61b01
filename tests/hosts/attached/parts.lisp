;;; Holds a list, waits for the pipe "go" to end, and then works for ever, three parts to one.
(defvar *hoard* (loop for i below 10000 collect (make-array 100 :initial-element i)))
(defvar *latest* nil)

(defun three-parts () (dotimes (i 24000) (setf *latest* (make-array 6))))
(defun one-part () (dotimes (i 8000) (setf *latest* (make-array 6))))

(ext:system "cat go")
(loop (three-parts) (one-part))
