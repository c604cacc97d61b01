;;; Keeps N objects of each type, in every kind of holder.
(defstruct order item)
(defclass shape () ((sides :initform 3)))

(defvar *orders*)
(defvar *shapes*)
(defvar *decoys*)
(defvar *bound* nil)

(defun many (n make)
  (let ((objects (make-array n)))
    (dotimes (i n objects)
      (setf (aref objects i) (funcall make i)))))

(let ((tables nil))
  (defun keep-tables (new) (setf tables new)))

(defun main (n)
  (setf *orders* (many n (lambda (i) (make-order :item (make-string 40 :initial-element #\x))))
        *shapes* (many n (lambda (i) (make-instance 'shape)))
        ;; Their storage has the size of a cons, or begins like a header.
        *decoys* (many n (lambda (i) (make-array (* 2 (1+ (mod i 9))) :initial-element (mod i 11)))))
  (keep-tables (many n (lambda (i) (make-hash-table :size 8))))
  (let ((*bound* (many n (lambda (i) (cons i (* 0.5d0 (+ i 3)))))))
    (ext:exit 0)))
