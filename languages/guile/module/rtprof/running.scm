;;; Part of (rtprof): starting, stopping, and profiling a thunk.

;; Trouble with profiling must not stop the program.
(define (report-problem caller problem)
  (when problem
    (simple-format (current-warning-port) "~A: ~A\n" caller problem)))

;; Only the debug engine runs hooks, and Guile picks an engine when C enters the VM.  An abort that
;; crosses C code enters it again, so this one moves the running code to that engine.
(define (switch-to-debug-engine)
  (let ((tag (make-prompt-tag)))
    (%rtprof-choose-debug-engine!)
    (call-with-prompt tag
      (lambda () (call-with-vm abort-to-prompt tag))
      (lambda (continuation) #t))))

;; What the other threads run when counting begins.
(define (join-counting)
  (when (%rtprof-should-join?)
    (switch-to-debug-engine)
    (%rtprof-join!)))

;;; Starting and stopping

(define start-settings #f)

(define* (statprof-reset sample-seconds sample-microseconds count-calls? #:optional full-stacks?
                         #:key (skip '()) (output #t) wall? (alloc-interval #t) max-depth
                         keep-arguments?)
  "Forget the profile, and set the time between samples and whether calls are counted."
  (refuse-while-active 'statprof-reset)
  (let ((period (+ sample-seconds (/ sample-microseconds 1000000))))
    (set! start-settings
          (make-settings 'statprof-reset "samples.msgpack"
                         #:hz (and (positive? period) (/ period)) #:count-calls? count-calls?
                         #:skip skip #:output output #:wall? wall?
                         #:alloc-interval alloc-interval #:max-depth max-depth
                         #:keep-arguments? keep-arguments?)))
  (report-problem 'statprof-reset (%rtprof-reset))
  (values))

(define (measure-of settings)
  (if (assq-ref settings 'wall?) WALL CPU))

(define* (statprof-start #:optional state)
  "Start the profiler.  Starts and stops nest, and samples add up until statprof-reset."
  (unless start-settings
    (set! start-settings (make-settings 'statprof-start "samples.msgpack" #:hz default-hz)))
  (unless (statprof-active?)
    (set! latest-measure (measure-of start-settings))
    (unless (zero? (assq-ref start-settings 'calls))
      (switch-to-debug-engine)))
  (report-problem 'statprof-start (%rtprof-start start-settings))
  #t)

(define* (statprof-stop #:optional state)
  "Undo one statprof-start."
  (report-problem 'statprof-stop (%rtprof-stop)))

(define (rtprof-heap-snapshot)
  "Collect, and add the object graph to each running profile.  Return whether that could be done."
  (let ((problem (%rtprof-heap-snapshot)))
    (report-problem 'rtprof-heap-snapshot problem)
    (not problem)))

;;; Profiling a thunk

;; MEASURES are those of the tables to print; queries read the first.
(define (profile-thunk caller thunk settings measures style port)
  (define profiled? (make-variable #f))
  (define process (getpid))
  (define (display-tables)
    (display-table (car measures) style port)
    (for-each (lambda (measure)
                (newline port)
                (display-table measure style port))
              (cdr measures))
    (unless (eqv? (total-at 2) 0)
      (report-problem caller "some records were lost; rt-report says how many")))
  ;; A continuation may leave the thunk again and again, and a forked child leaves it too.
  (define (finish)
    (when (and (variable-ref profiled?) (= process (getpid)))
      (variable-set! profiled? #f)
      (catch 'rtprof-error
        display-tables
        (lambda (key procedure message arguments data)
          (report-problem caller (car arguments))))))
  (check-argument caller thunk procedure? "a thunk")
  (check-argument caller port output-port? "an output port for #:port")
  (unless (statprof-active?)
    (set! latest-measure (car measures)))
  (dynamic-wind
    (const #t)
    (lambda ()
      (match (%rtprof-run thunk settings profiled?)
        ((problem . results)
         (report-problem caller (and problem
                                     (if (variable-ref profiled?)
                                         problem
                                         (string-append "not profiling: " problem))))
         (apply values results))))
    finish))

(define* (statprof thunk #:key (loop 1) (hz default-hz) count-calls? (port (default-port))
                   full-stacks? (display-style 'flat)
                   (skip '()) (output #t) wall? (alloc-interval #t) max-depth keep-arguments?)
  "Call THUNK LOOP times, sampled HZ times per CPU second, print a table, and return its values."
  (check-argument 'statprof hz rate? "a positive number for #:hz")
  (let ((settings (make-settings 'statprof "samples.msgpack"
                                 #:hz hz #:loop loop #:count-calls? count-calls? #:skip skip
                                 #:output output #:wall? wall? #:alloc-interval alloc-interval
                                 #:max-depth max-depth #:keep-arguments? keep-arguments?)))
    (profile-thunk 'statprof thunk settings (list (measure-of settings))
                   (style-number 'statprof display-style) port)))

(define* (gcprof thunk #:key (loop 1) full-stacks? (port (default-port))
                 (output #t) (alloc-interval #t) max-depth keep-arguments?)
  "Call THUNK LOOP times, print who triggered collections and who allocated, and return its values."
  (profile-thunk 'gcprof thunk
                 (make-settings 'gcprof "allocations.msgpack" #:loop loop #:output output
                                #:alloc-interval alloc-interval #:max-depth max-depth
                                #:keep-arguments? keep-arguments?)
                 (if alloc-interval (list COLLECTIONS ALLOCATED) (list COLLECTIONS))
                 FLAT port))

(define-syntax with-statprof
  (lambda (form)
    "Profile the body.  Keywords for statprof, each with its value, may stand anywhere in it."
    (let split ((rest (syntax-case form () ((_ item ...) #'(item ...))))
                (options '())
                (body '()))
      (syntax-case rest ()
        ((key value . more) (keyword? (syntax->datum #'key))
         (split #'more (append options (list #'key #'value)) body))
        ((expression . more)
         (split #'more options (append body (list #'expression))))
        (() #`(statprof (lambda () #,@body) #,@options))))))
