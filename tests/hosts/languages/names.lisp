;;; Functions that are easily taken for each other. Each holds a known number of megabytes.
(defpackage :json (:use :cl))
(defpackage :xml (:use :cl))
(defpackage :names (:use :cl))
(in-package :names)

(defvar *sink* nil)
(defmacro take (megabytes)
  `(progn (setf *sink* (make-array (* ,megabytes 1000000) :element-type '(unsigned-byte 8))) nil))

(defun json::parse () (take 1))
(defun xml::parse () (take 2))

;; A comment, and then a #| nested |# one, before the form whose line counts.
#| outer #| inner |# ( |#
(defun string->list* () (take 3))

(defun |Mixed case| () (take 4))
(defun (setf thing) (value) (take 5) value)

(defclass circle () ())
(defclass square () ())
(defgeneric area (shape scale))
(defmethod area ((shape circle) scale) (take 6))
(defmethod area ((shape square) (scale integer)) (take 7))
(defmethod area :around ((shape circle) scale) (take 8) (call-next-method) nil)
(defmethod area ((shape (eql :dot)) scale) (take 9))
(defmethod area :around ((shape square) scale)
  (take 10)
  (mapc (lambda (x) (call-next-method) x) '(1))
  nil)
(defmethod (setf size) (value (shape circle)) (take 11) value)
(defmethod print-object ((shape circle) stream) (take 12))

(defun größe () (take 17))
(defun |a\|b::c| () (take 18))
(defmethod kind ((x (eql #\Space))) (take 19))
(defmethod kind ((x (eql #\|))) (take 20))
(defmethod kind ((x (eql nil))) (take 21))
(defmethod rate ((x (eql 1.5))) (take 22))
(defmethod rate ((x (eql 2.5))) (take 23))
(defgeneric total (x) (:method-combination +))
(defmethod total + ((x integer)) (take 24) 1)
(defmethod total + (x) 1)

(defun twice (first second) (funcall first) (funcall second) nil)
(declaim (notinline twice))
(defun lambdas ()
  (twice (lambda () (take 13)) (lambda () (take 14)))
  (twice (lambda () (list :a-long-beginning :that-both-of-them :have) (take 15))
         (lambda () (list :a-long-beginning :that-both-of-them :have) (take 16)))
  nil)

(defun run ()
  (let ((circle (make-instance 'circle)))
    (json::parse) (xml::parse) (string->list*) (|Mixed case|) (setf (thing) 1)
    (area circle 1) (area (make-instance 'square) 1) (area :dot 1) (setf (size circle) 1)
    (princ-to-string circle) (lambdas) (größe) (|a\|b::c|) (kind #\Space) (kind #\|) (kind nil)
    (total 1) nil))
