;;; Part of (rtprof): the queries on the latest profile, and its tables.  A process has one
;;; profile, so the STATE that (statprof)'s procedures take is ignored.

(define (total-at index)
  (and=> (%rtprof-totals latest-measure) (lambda (totals) (list-ref totals index))))

(define* (statprof-sample-count #:optional state)
  "Return the number of samples in the latest profile."
  (or (total-at 0) 0))

(define* (statprof-accumulated-time #:optional state)
  "Return the seconds that the latest profile's samples stand for."
  (or (total-at 1) 0.0))

;;; Procedures and their figures

(define-record-type <call-data>
  (make-call-data title file line calls self-samples cum-samples self-seconds cum-seconds percent)
  call-data?
  (title call-data-title)
  (file call-data-file)
  (line call-data-line)
  (calls call-data-calls)
  (self-samples call-data-self-samples)
  (cum-samples call-data-cum-samples)
  (self-seconds call-data-self-seconds)
  (cum-seconds call-data-cum-seconds)
  (percent call-data-percent))

;; Record accessors are macros, which would compile this layout into the user's program.
(define-syntax-rule (define-readers (name accessor) ...)
  (begin (define (name record) (accessor record)) ...))

(define-readers
  (statprof-call-data-calls call-data-calls)
  (statprof-call-data-self-samples call-data-self-samples)
  (statprof-call-data-cum-samples call-data-cum-samples)
  (statprof-stats-calls call-data-calls)
  (statprof-stats-%-time-in-proc call-data-percent)
  (statprof-stats-self-secs-in-proc call-data-self-seconds)
  (statprof-stats-cum-secs-in-proc call-data-cum-seconds))

(define (all-call-data caller)
  (refuse-while-active caller)
  (or (%rtprof-functions latest-measure make-call-data) '()))

(define* (statprof-fold-call-data proc init #:optional state)
  "Fold (PROC call-data result) over the procedures, in the flat table's order."
  (fold proc init (all-call-data 'statprof-fold-call-data)))

(define (call-data-by-name proc)
  (match (%rtprof-identify proc)
    (#f #f)
    ((title file line)
     (find (lambda (data)
             (and (string=? (call-data-title data) title)
                  (string=? (basename (call-data-file data)) (basename file))
                  (= (call-data-line data) line)))
           (all-call-data 'statprof-proc-call-data)))))

(define* (statprof-proc-call-data proc #:optional state)
  "Return the call data of PROC, or #f if the profile has none."
  (check-argument 'statprof-proc-call-data proc procedure? "a procedure")
  (refuse-while-active 'statprof-proc-call-data)
  (and (program? proc)
       (or (%rtprof-compiled-function latest-measure (cons proc make-call-data))
           (call-data-by-name proc))))

(define (statprof-call-data-name data)
  "Return the procedure's name as a symbol, or #f if it is anonymous."
  (let ((title (call-data-title data)))
    (and (not (string=? title "lambda"))
         (not (string-prefix? ANONYMOUS title))
         (string->symbol title))))

(define (statprof-call-data->stats data)
  "Return what the statprof-stats- procedures read."
  (check-argument 'statprof-call-data->stats data call-data? "call data")
  data)

(define (position->string file line)
  (and (not (string-null? file))
       (string-append file ":" (number->string line))))

(define (statprof-stats-proc-source stats)
  (position->string (call-data-file stats) (call-data-line stats)))

(define (statprof-stats-proc-name stats)
  (or (statprof-call-data-name stats)
      (and (not (statprof-stats-proc-source stats))
           (call-data-title stats))))

;; A procedure that was entered before the start has samples but no calls.
(define (per-call stats seconds)
  (and=> (call-data-calls stats) (lambda (calls) (/ seconds (max calls 1)))))

(define (statprof-stats-self-secs-per-call stats)
  (per-call stats (call-data-self-seconds stats)))

(define (statprof-stats-cum-secs-per-call stats)
  (per-call stats (call-data-cum-seconds stats)))

;;; Stacks

;; A list of (samples . frames), leaf first.
(define (counted-stacks precise?)
  (define (describe name file first-line line)
    (match (position->string file (if (and precise? (positive? line)) line first-line))
      (#f name)
      (position (string-append name " at " position))))
  (or (%rtprof-stacks latest-measure describe) '()))

(define* (statprof-fetch-stacks #:optional state)
  "Return a stack for each sample: a list of strings, innermost frame first."
  (append-map (match-lambda ((samples . frames) (make-list samples frames)))
              (counted-stacks #t)))

(define longest-cycle 32)

;; What follows the first LENGTH frames of CYCLE at the head of FRAMES, or #f if they are not there.
(define (after-cycle cycle length frames)
  (cond ((zero? length) frames)
        ((and (pair? frames) (string=? (car cycle) (car frames)))
         (after-cycle (cdr cycle) (1- length) (cdr frames)))
        (else #f)))

(define (cycle-length frames)
  (let try ((length 1) (rest (cdr frames)))
    (cond ((or (null? rest) (> length longest-cycle)) #f)
          ((after-cycle frames length rest) length)
          (else (try (1+ length) (cdr rest))))))

;; ("a" "b" "c" "b" "c" "d" "d") gives ("a" "b, c" "d").
(define (fold-recursion frames)
  (if (null? frames)
      '()
      (let ((length (or (cycle-length frames) 1)))
        (cons (string-join (take frames length) ", ")
              (let skip ((rest frames))
                (match (after-cycle frames length rest)
                  (#f (fold-recursion rest))
                  (next (skip next))))))))

;; From a list of (samples . frames), root first, to (samples . nodes).
(define (merge-stacks stacks)
  (let ((by-root (make-hash-table)))
    (for-each (match-lambda
                ((samples root . rest)
                 (hash-set! by-root root (acons samples rest (hash-ref by-root root '()))))
                ((_) #f))
              stacks)
    (cons (fold + 0 (map car stacks))
          (sort (hash-map->list (lambda (root rests) (cons root (merge-stacks rests))) by-root)
                (lambda (a b) (> (cadr a) (cadr b)))))))

(define* (statprof-fetch-call-tree #:optional state #:key precise?)
  "Return (#t SAMPLES . NODES), where a node is (NAME SAMPLES . NODES).  With PRECISE?, each line of
a procedure is a node of its own."
  (cons #t (merge-stacks (map (match-lambda
                                ((samples . frames)
                                 (cons samples (fold-recursion (reverse frames)))))
                              (counted-stacks precise?)))))

;;; Tables

(define (style-number caller style)
  (case style
    ((flat) FLAT)
    ((tree) TREE)
    ((anomalies) ANOMALIES)
    (else (fail caller "~S is not a display style; give flat, tree or anomalies" style))))

(define (display-table measure style port)
  (display (or (%rtprof-table measure style) "No samples recorded.\n") port))

(define* (statprof-display #:optional (port (current-output-port)) state #:key (style 'flat))
  "Print the latest profile to PORT.  STYLE is flat, tree or anomalies."
  (display-table latest-measure (style-number 'statprof-display style) port))

(define* (statprof-display-anomalies #:optional state)
  "Print the procedures that have samples but no counted calls, and the profile's doubts."
  (statprof-display #:style 'anomalies))
