;;;; rtprof for ECL, after SBCL's statistical profiler. docs/lisp.md is the manual.

(defpackage #:rtprof
  (:use #:common-lisp)
  (:export #:with-profiling #:start-profiling #:stop-profiling #:reset #:report
           #:with-labels #:label #:heap-snapshot #:profiler-error
           #:*sampling-mode* #:*sample-interval* #:*alloc-interval* #:*max-samples*))

(in-package #:rtprof)

(define-condition profiler-error (simple-error) ())

(defun fail (control &rest arguments)
  (error 'profiler-error :format-control "rtprof: ~?" :format-arguments (list control arguments)))

(unless (fboundp '%stacks)
  (let ((problem (si::load-binary (merge-pathnames "ecl-module.so" *load-truename*)
                                  nil nil :default)))
    (unless (fboundp '%stacks)
      (fail "its library for ECL did not load~@[: ~a~]" problem))))

(defvar *sampling-mode* :cpu "What is measured: :cpu, :alloc, or :time, which includes waiting.")
(defvar *sample-interval* nil "Seconds between time samples, or NIL for rtprof's own choice.")
(defvar *alloc-interval* nil "Mean bytes between allocation samples, or NIL for 512 KiB.")
(defvar *max-samples* nil "The number of time samples at which recording ends, or NIL.")

(defvar *recorded-mode* nil "The mode of the profile so far, or NIL if there is none.")
(defvar *in-body-p* nil "Whether some thread runs the body of a WITH-PROFILING.")

;;; Text

(defun to-utf-8 (text)
  (let ((bytes (make-array (* 4 (length text)) :element-type '(unsigned-byte 8) :fill-pointer 0)))
    (write-string text (ext:make-sequence-output-stream bytes :external-format :utf-8))
    (map 'base-string #'code-char bytes)))

(defun from-utf-8 (bytes)
  (if (every (lambda (byte) (< (char-code byte) 128)) bytes)
      bytes
      (let ((in (ext:make-sequence-input-stream (map '(vector (unsigned-byte 8)) #'char-code bytes)
                                                :external-format :utf-8)))
        (with-output-to-string (out)
          (handler-case (loop for character = (read-char in nil)
                              while character do (write-char character out))
            (stream-error () (write-string "..." out)))))))

(defun check (problem)
  (when problem
    (fail "~a" (from-utf-8 problem))))

;; Before release 23, a pathname holds the bytes themselves.
(defun file-name (file)
  (let ((name (namestring (translate-logical-pathname (merge-pathnames file)))))
    (if (and (< ext:+ecl-version-number+ 230000) (every (lambda (c) (typep c 'base-char)) name))
        (coerce name 'base-string)
        (to-utf-8 name))))

;;; Recording

(defun measure-of (mode)
  (case mode
    (:cpu 0)
    ((:time :wall) 1)
    (:alloc 2)
    (t (fail "the mode is ~s; use :cpu, :alloc or :time" mode))))

(defun positive (name value)
  (unless (typep value '(or null (real (0) 2000000000)))
    (fail "~s is ~s; use a positive number, or NIL" name value))
  (if value (ceiling value) 0))

(defun settings (&key (mode *sampling-mode*) (sample-interval *sample-interval*)
                   (alloc-interval *alloc-interval*) (max-samples *max-samples*) max-depth
                   (threads :all) (output nil output-p))
  (unless (typep sample-interval '(or null (real 99/1000000 1)))
    (fail ":SAMPLE-INTERVAL is ~s; use from 0.0001 to 1 second" sample-interval))
  (unless (member threads '(:all :current))
    (fail ":THREADS is ~s; use :all or :current" threads))
  (list (if sample-interval (round 1 sample-interval) 0)
        (positive :alloc-interval alloc-interval)
        (positive :max-samples max-samples)
        (positive :max-depth max-depth)
        (= (measure-of mode) 1)
        (eq threads :current)
        (and output-p (if output (file-name output) (to-utf-8 "")))))

(defun reset ()
  "Stops the profiler, and forgets the profile. Its file stays."
  (stop-profiling)
  (check (%reset))
  (setf *recorded-mode* nil)
  (values))

(defun start-profiling (&rest options &key (mode *sampling-mode*) &allow-other-keys)
  "Starts recording, or goes on with the profile so far. The options are WITH-PROFILING's."
  (let ((settings (apply #'settings options)))
    (when (and *recorded-mode* (/= (measure-of mode) (measure-of *recorded-mode*)))
      (fail "the profile so far has mode ~s; call (rtprof:reset) first" *recorded-mode*))
    (unless (%active-p)
      (check (%start settings))
      (setf *recorded-mode* mode)))
  (values))

(defun stop-profiling ()
  "Stops recording, and makes the file whole."
  (when *in-body-p*
    (fail "WITH-PROFILING records until its body ends; stop, reset or report after it, or use ~
           START-PROFILING instead"))
  (when (%active-p)
    (check (%stop)))
  (values))

(defun call-repeatedly (thunk loop)
  (if (eq loop t)
      (loop with end = (+ (get-internal-real-time) (* 2 internal-time-units-per-second))
            for values = (multiple-value-list (funcall thunk))
            until (>= (get-internal-real-time) end)
            finally (return values))
      (loop for values = (multiple-value-list (funcall thunk))
            repeat (1- (or loop 1))
            finally (return values))))

(defun call-with-profiling (thunk &rest options &key (mode *sampling-mode*) (report :flat)
                                                  (reset t) loop &allow-other-keys)
  (unless (member report '(:flat :graph nil))
    (fail ":REPORT is ~s; use :flat, :graph or NIL" report))
  (unless (typep loop '(or boolean (integer 1)))
    (fail ":LOOP is ~s; use T, or a number of calls" loop))
  (when (%active-p)
    (fail "it is recording already; call (rtprof:stop-profiling) first"))
  (let* ((options (loop for (key value) on options by #'cddr
                        unless (member key '(:report :reset :loop :show-progress))
                          nconc (list key value)))
         (settings (apply #'settings options))
         (values '())
         (body (lambda ()
                 (setf *in-body-p* t)
                 (unwind-protect (setf values (call-repeatedly thunk loop))
                   (setf *in-body-p* nil)))))
    (cond (reset
           (reset)
           (setf *recorded-mode* mode)
           (let ((problem (%run body settings)))
             ;; The body has run all the same, and its values must not be lost.
             (when problem
               (warn "rtprof: ~a" (from-utf-8 problem))
               (setf *recorded-mode* nil report nil))))
          (t
           (apply #'start-profiling options)
           (unwind-protect (funcall body)
             (stop-profiling))))
    (when report
      (report :type report))
    (values-list values)))

(defmacro with-profiling ((&rest options &key mode report reset loop sample-interval alloc-interval
                                           max-samples max-depth threads output show-progress)
                          &body body)
  "Runs BODY under the profiler, prints a report, and returns BODY's values."
  (declare (ignore mode report reset loop sample-interval alloc-interval max-samples max-depth
                   threads output show-progress))
  `(call-with-profiling #'(ext:lambda-block #:with-profiling () ,@body) ,@options))

(defun heap-snapshot ()
  "Collects, and adds the object graph to each running profile, for `rt-report why'."
  (check (%heap-snapshot))
  (values))

;;; Labels

(defun label-text (object)
  (to-utf-8 (if (symbolp object) (string-downcase object) (princ-to-string object))))

(defun label (key)
  "The value of this thread's label, or NIL. SETF changes it, and removes it with NIL."
  (let ((value (%label (label-text key))))
    (and value (from-utf-8 value))))

(defun (setf label) (value key)
  (unless (%set-label (label-text key) (and value (label-text value)))
    (fail "cannot set the label ~s: a key is not empty and has no =, a key or a value has at ~
           most 255 bytes, and a thread has at most 16 labels" key))
  value)

(defmacro with-labels ((&rest keys-and-values) &body body)
  "Puts the labels on this thread's samples while BODY runs: (with-labels (:job \"parse\") ...)"
  (when (oddp (length keys-and-values))
    (fail "WITH-LABELS takes keys and values in turn, as in (:job \"parse\"), not ~s"
          keys-and-values))
  (if keys-and-values
      (let ((key (gensym)) (outer (gensym)))
        `(let* ((,key ,(first keys-and-values)) (,outer (label ,key)))
           (setf (label ,key) ,(second keys-and-values))
           (unwind-protect (with-labels ,(cddr keys-and-values) ,@body)
             (setf (label ,key) ,outer))))
      `(locally ,@body)))

(load (merge-pathnames "rtprof-report.lisp" *load-truename*) :verbose nil :print nil)

(provide '#:rtprof)
