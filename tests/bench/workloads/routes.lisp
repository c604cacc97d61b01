;;; A route planner: it lays out towns, finds shortest paths with a pairing heap, and writes
;;; directions.
(defstruct town name roads)
(defstruct road to minutes)
(defstruct visit town minutes previous)

(defvar *seed* 1)

(defun next-random (limit)
  (setf *seed* (mod (* *seed* 48271) 2147483647))
  (mod *seed* limit))

(defun make-country (size)
  (let ((towns (make-array size)))
    (dotimes (index size)
      (setf (aref towns index) (make-town :name (format nil "town ~36r" index))))
    (dotimes (index size towns)
      (dolist (offset (list 1 (next-random 20) (next-random 200)))
        (push (make-road :to (aref towns (mod (+ index offset) size))
                         :minutes (+ 5 (next-random 60)))
              (town-roads (aref towns index)))))))

(defun meld (one other)
  (cond ((null one) other)
        ((null other) one)
        ((< (visit-minutes (first one)) (visit-minutes (first other)))
         (list* (first one) other (rest one)))
        (t (list* (first other) one (rest other)))))

(defun meld-pairs (heaps)
  (and heaps (meld (meld (first heaps) (second heaps)) (meld-pairs (cddr heaps)))))

(defun shortest-route (from to)
  (loop with seen = (make-hash-table :test #'equal)
        with heap = (list (make-visit :town from :minutes 0))
        for visit = (first heap)
        for town = (visit-town visit)
        until (eq town to)
        do (setf heap (meld-pairs (rest heap)))
           (unless (shiftf (gethash (town-name town) seen) t)
             (dolist (road (town-roads town))
               (setf heap (meld heap (list (make-visit
                                            :town (road-to road) :previous visit
                                            :minutes (+ (visit-minutes visit)
                                                        (road-minutes road))))))))
        finally (return visit)))

(defun directions (visit)
  (with-output-to-string (text)
    (labels ((describe-leg (leg)
               (when leg
                 (describe-leg (visit-previous leg))
                 (format text "~a at ~d~%" (town-name (visit-town leg)) (visit-minutes leg)))))
      (describe-leg visit))))

(defun main (steps)
  (let ((towns (make-country 2000)))
    (flet ((any-town () (aref towns (next-random (length towns)))))
      (dotimes (step steps)
        (sort (loop repeat 6 collect (directions (shortest-route (any-town) (any-town))))
              #'string<)
        (write-line "step done")
        (finish-output)))))
