;;; Part of (rtprof): the REPL's meta-commands.

;; A script should not pay for loading the REPL, so this waits until one is about to read.
(define (add-meta-commands)
  (define (thunk-of repl form)
    ((@ (system repl common) repl-prepare-eval-thunk)
     repl ((@ (system repl common) repl-parse) repl form)))
  (remove-hook! before-read-hook add-meta-commands)
  ((@ (system repl command) define-meta-command) ((rtprof profile) repl (form) . options)
   "rtprof EXP [KEYWORD VALUE]...
Profile time with rtprof."
   (apply statprof (thunk-of repl form) options))
  ((@ (system repl command) define-meta-command) ((gcprof profile) repl (form) . options)
   "gcprof EXP [KEYWORD VALUE]...
Profile allocation with rtprof."
   (apply gcprof (thunk-of repl form) options)))

(add-hook! before-read-hook add-meta-commands)
