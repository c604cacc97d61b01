;;; Two callers reach BOTTOM through a deep recursion, three times and once.
(ext:set-limit 'ext:c-stack (* 500 1024 1024))
(ext:set-limit 'ext:lisp-stack (* 2 1024 1024))
(ext:set-limit 'ext:frame-stack 400000)

(defun bottom () (make-array 4000000 :element-type '(unsigned-byte 8)))
(defun ping (n) (if (zerop n) (length (bottom)) (1+ (pong (1- n)))))
(defun pong (n) (1+ (ping (1- n))))
(defun often (n) (+ (ping n) (ping n) (ping n)))
(defun seldom (n) (1+ (ping n)))
(defun main (n) (+ (often n) (seldom n)))
