;;; (rtprof): the interface of Guile's (statprof), on librtprof.  docs/scheme.md is the manual.
;;;
;;; The names that start with %rtprof- or are in capitals come from the C extension.

(define-module (rtprof)
  #:use-module (ice-9 match)
  #:use-module (srfi srfi-1)
  #:use-module (srfi srfi-9)
  #:use-module ((system vm program) #:select (program?))
  #:use-module (system vm vm)
  #:export (statprof
            gcprof
            with-statprof

            statprof-active?
            statprof-start
            statprof-stop
            statprof-reset

            statprof-accumulated-time
            statprof-sample-count
            statprof-fold-call-data
            statprof-proc-call-data
            statprof-call-data-name
            statprof-call-data-calls
            statprof-call-data-cum-samples
            statprof-call-data-self-samples
            statprof-call-data->stats
            statprof-stats-proc-name
            statprof-stats-proc-source
            statprof-stats-%-time-in-proc
            statprof-stats-cum-secs-in-proc
            statprof-stats-self-secs-in-proc
            statprof-stats-calls
            statprof-stats-self-secs-per-call
            statprof-stats-cum-secs-per-call
            statprof-display
            statprof-display-anomalies
            statprof-fetch-stacks
            statprof-fetch-call-tree

            rtprof-heap-snapshot
            rtprof-label-ref
            rtprof-label-set!
            with-rtprof-labels
            rtprof-annotate
            with-rtprof-annotation))

;; A link beside this file leads to the extension, which finds librtprof from its real place.
(load-extension (canonicalize-path
                 (or (search-path %load-path "rtprof/extension.so")
                     (error "rtprof/extension.so is not in %load-path; run `make install` again")))
                "rtprof_scheme_init")

(define (fail caller message . arguments)
  (scm-error 'misc-error (symbol->string caller) message arguments #f))

(define (check-argument caller value valid? expected)
  (unless (valid? value)
    (scm-error 'wrong-type-arg (symbol->string caller) "Expected ~A, not ~S"
               (list expected value) (list value))))

(define (statprof-active?)
  "Return #t while a profile is being recorded."
  (%rtprof-active?))

(define (refuse-while-active caller)
  (when (statprof-active?)
    (fail caller "The profiler is running; call statprof-stop first")))

;; What the queries read: time, or after gcprof the collections.
(define latest-measure CPU)

(include-from-path "rtprof/settings.scm")
(include-from-path "rtprof/running.scm")
(include-from-path "rtprof/results.scm")
(include-from-path "rtprof/context.scm")
(include-from-path "rtprof/repl.scm")
