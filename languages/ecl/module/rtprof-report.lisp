;;;; The flat and the graph report, laid out as SBCL's. rtprof.lisp loads this.

(in-package #:rtprof)

(defstruct (node (:constructor make-node (name)))
  name (self 0) (total 0) (callers (make-hash-table)) (callees (make-hash-table)) last-stack)

(defun add-call (caller callee stack)
  "A recursion's call counts once in a stack. An edge is a weight, and the stack that last added."
  (let ((edge (or (gethash callee (node-callees caller))
                  (setf (gethash callee (node-callees caller))
                        (setf (gethash caller (node-callers callee)) (cons 0 nil))))))
    (unless (eq (cdr edge) stack)
      (incf (car edge) (second stack))
      (setf (cdr edge) stack))))

(defun nodes-of (stacks)
  (let ((nodes (make-hash-table :test #'equal)))
    (dolist (stack stacks)
      (let ((callee nil))
        (dolist (name (cddr stack))
          (let ((node (or (gethash name nodes)
                          (setf (gethash name nodes) (make-node (from-utf-8 name))))))
            (if callee
                (add-call node callee stack)
                (incf (node-self node) (second stack)))
            (unless (eq (node-last-stack node) stack)
              (incf (node-total node) (second stack))
              (setf (node-last-stack node) stack))
            (setf callee node)))))
    (loop for node being the hash-values of nodes collect node)))

(defun sort-nodes (nodes key)
  (stable-sort (sort nodes #'> :key #'node-total) #'> :key key))

(defvar *whole* nil "The value of all stacks.")
(defvar *bytes-p* nil)

(defun percent (value)
  (if (plusp *whole*) (* 100 (/ value *whole*)) 0))

(defun cell (value)
  "An amount and its share, in 17 columns."
  (if *bytes-p*
      (format nil "~11,2f ~5,1f" (/ value 1d6) (percent value))
      (format nil "~11,3f ~5,1f" value (percent value))))

(defun print-heading (stream &rest titles)
  (let ((unit (if *bytes-p* "MB" "Seconds")))
    (format stream "~&~4@t~{~17@a~}~%  Nr~{~11@a     %~}  Function~%"
            titles (mapcar (constantly unit) titles))))

(defun print-rule (stream)
  (format stream "~v,,,'-a~%" 79 ""))

(defun print-flat (stream nodes)
  (print-heading stream "Self" "Total" "Cumul")
  (print-rule stream)
  (loop for node in nodes
        for number from 1
        sum (node-self node) into so-far
        do (format stream "~4d~a~a~a  ~a~%" number (cell (node-self node))
                   (cell (node-total node)) (cell so-far) (node-name node))
        finally (print-rule stream)
                (format stream "~4@t~a~34@t  elsewhere~%" (cell (max 0 (- *whole* so-far))))))

(defun print-edges (stream edges)
  (loop for (weight . node) in (sort (loop for node being the hash-keys of edges
                                             using (hash-value edge)
                                           collect (cons (car edge) node))
                                     #'> :key #'car)
        do (format stream "~21@t~a      ~a~%" (cell weight) (node-name node))))

(defun print-graph (stream nodes)
  (format stream "~&Callers are above each function, and callees below.~%")
  (print-heading stream "Self" "Total")
  (loop for node in nodes
        for number from 1
        do (print-rule stream)
           (print-edges stream (node-callers node))
           (format stream "~4d~a~a  ~a~%" number (cell (node-self node)) (cell (node-total node))
                   (node-name node))
           (print-edges stream (node-callees node)))
  (print-rule stream))

(defun report (&key (type :graph) (max 40) (min-percent 0) (stream *standard-output*)
                 (sort-by (if (eq type :graph) :cumulative-samples :samples))
                 (mode *recorded-mode*) show-progress)
  "Stops the profiler, and prints the profile so far. MODE chooses another of its measures."
  (declare (ignore show-progress))
  (unless (member type '(:flat :graph))
    (fail ":TYPE is ~s; use :flat or :graph" type))
  (unless (member sort-by '(:samples :cumulative-samples))
    (fail ":SORT-BY is ~s; use :samples or :cumulative-samples" sort-by))
  (unless (typep max '(or null (integer 0)))
    (fail ":MAX is ~s; use a number of functions, or NIL for all" max))
  (unless *recorded-mode*
    (fail "there is no profile; use WITH-PROFILING or START-PROFILING first"))
  (stop-profiling)
  (let ((answer (%stacks (measure-of mode))))
    (when (stringp answer)
      (check answer))
    (let* ((stacks (rest answer))
           (*whole* (reduce #'+ stacks :key #'second))
           (*bytes-p* (eq mode :alloc))
           (key (if (eq sort-by :samples) #'node-self #'node-total))
           (nodes (remove-if (lambda (node) (< (percent (funcall key node)) (or min-percent 0)))
                             (sort-nodes (nodes-of stacks) key)))
           (shown (subseq nodes 0 (min (or max (length nodes)) (length nodes))))
           (stream (if (eq stream t) *standard-output* stream)))
      (format stream "~&Number of samples: ~d~%Total: ~:[~,3f seconds~;~,2f MB~]~%~%"
              (reduce #'+ stacks :key #'first) *bytes-p* (if *bytes-p* (/ *whole* 1d6) *whole*))
      (if (eq type :flat) (print-flat stream shown) (print-graph stream shown))
      (when (< (length shown) (length nodes))
        (format stream "~d more function~:p; :max nil shows all.~%"
                (- (length nodes) (length shown))))
      (when (plusp (first answer))
        (format stream "~d record~:p lost; rt-report says why.~%" (first answer)))))
  (values))
