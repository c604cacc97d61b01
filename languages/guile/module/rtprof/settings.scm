;;; Part of (rtprof): checks the user's keywords, and makes the alist that the extension reads.

(define default-hz 100)

(define (count? value)
  (and (exact-integer? value) (< 0 value (ash 1 31))))

(define (rate? value)
  (and (real? value) (finite? value) (positive? value)))

(define (nearest-rate hz)
  (max 1 (min MAX-HZ (inexact->exact (round hz)))))

(define call-details
  `((trace . ,CALLS-TRACE)
    (cpu . ,CALLS-CPU)
    (memory . ,CALLS-MEMORY)
    (lines . ,CALLS-LINES)
    (memo . ,CALLS-MEMO)
    (no-builtins . ,CALLS-NO-BUILTINS)))

(define (call-flags caller count-calls?)
  (define (flag detail)
    (or (assq-ref call-details detail)
        (fail caller "~S is not one of ~A" detail (map car call-details))))
  (cond ((not count-calls?) 0)
        ((list? count-calls?) (apply logior CALLS-COUNT (map flag count-calls?)))
        (else CALLS-COUNT)))

(define (variable-text name)
  (match (getenv name)
    ((or #f "") #f)
    (text text)))

;; #f leaves the name to RTPROF_OUTPUT, and "" keeps no file.  (statprof) needs no writable
;; directory, so a default name that cannot be written is no error.
(define (output-name output default-name)
  (cond ((string? output) output)
        ((not output) "")
        ((variable-text "RTPROF_OUTPUT") #f)
        ((access? (if (file-exists? default-name) default-name ".") W_OK) default-name)
        (else "")))

(define (default-port)
  (match (variable-text "RTPROF_REPORT")
    ((or #f "stdout") (current-output-port))
    ("none" (%make-void-port "w"))
    (_ (current-error-port))))

;; HZ is #f for no time samples.
(define* (make-settings caller default-name
                        #:key hz (loop 1) count-calls? (skip '()) (output #t) wall?
                        (alloc-interval #t) max-depth keep-arguments?)
  (define (optional valid?)
    (lambda (value) (or (boolean? value) (valid? value))))
  (check-argument caller loop count? "a positive integer for #:loop")
  (check-argument caller skip (lambda (names) (and (list? names) (every symbol? names)))
                  "a list of symbols for #:skip")
  (check-argument caller output (optional string?) "a file name or #f for #:output")
  (check-argument caller alloc-interval (optional count?) "bytes or #f for #:alloc-interval")
  (check-argument caller (or max-depth 1) count? "a positive integer for #:max-depth")
  `((hz . ,(if hz (nearest-rate hz) OFF))
    (loop . ,loop)
    (calls . ,(call-flags caller count-calls?))
    (skip . ,(and (pair? skip) (string-join (map symbol->string skip) ",")))
    (join . ,join-counting)
    (output . ,(output-name output default-name))
    (wall? . ,wall?)
    (keep-arguments? . ,keep-arguments?)
    (alloc-interval . ,(match alloc-interval (#t 0) (#f OFF) (bytes bytes)))
    (max-depth . ,(or max-depth 0))))
