;;; Part of (rtprof): labels and annotations.

(define (->text value)
  (if (string? value) value (object->string value display)))

(define (rtprof-label-ref key)
  "Return this thread's value for the label KEY, as a string, or #f."
  (%rtprof-label-ref (->text key)))

(define (rtprof-label-set! key value)
  "Put KEY=VALUE on this thread's samples from now on.  A VALUE of #f removes the label."
  (unless (%rtprof-label-set! (->text key) (and value (->text value)))
    (fail 'rtprof-label-set!
          (string-append "Cannot set ~S: a thread has up to ~A labels, a key is not empty and has"
                         " no =, keys and values have up to ~A bytes, and distinct values are"
                         " limited")
          key MAX-LABELS MAX-LABEL-BYTES)))

(define (call-with-label key value thunk)
  (define (swap!)
    (let ((other (rtprof-label-ref key)))
      (rtprof-label-set! key value)
      (set! value other)))
  (dynamic-wind swap! thunk swap!))

(define-syntax with-rtprof-labels
  (syntax-rules ()
    "Evaluate the body with the labels ((KEY VALUE) ...) set, and then restore the former ones."
    ((_ () body ...)
     (let () body ...))
    ((_ ((key value) more ...) body ...)
     (call-with-label key value (lambda () (with-rtprof-labels (more ...) body ...))))))

;; Samples find MARK as the first argument of this frame, so it must stay in use during the call.
;; The assignment keeps the compiler from inlining the frame away.
(define call-marked #f)
(set! call-marked
      (lambda (mark thunk)
        (call-with-values thunk
          (lambda results (and mark (apply values results))))))

(define (rtprof-annotate name thunk)
  "Call THUNK with a frame named NAME above it in every stack, and return its values."
  (call-marked (%rtprof-annotation-mark (->text name)) thunk))

(define-syntax-rule (with-rtprof-annotation name body ...)
  (rtprof-annotate name (lambda () body ...)))
