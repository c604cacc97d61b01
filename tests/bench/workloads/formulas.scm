;;; A small algebra system: it prints random formulas, parses them again, differentiates and
;;; simplifies them, and keeps the latest in a table.
(use-modules (ice-9 match) (srfi srfi-1) (srfi srfi-9))

(define-record-type entry
  (make-entry text slope value)
  entry?
  (text entry-text)
  (slope entry-slope)
  (value entry-value))

(define state (seed->random-state 1))
(define (pick choices) (list-ref choices (random (length choices) state)))

(define (random-formula depth)
  (if (or (zero? depth) (zero? (random 9 state)))
      (pick '(x x y 0 1 2 3 7))
      (list (pick '(+ - * *)) (random-formula (- depth 1)) (random-formula (- depth 1)))))

(define formula->string
  (match-lambda
    ((operator left right)
     (string-join (list "(" (formula->string left) (symbol->string operator)
                        (formula->string right) ")")))
    ((? symbol? name) (symbol->string name))
    (number (number->string number))))

(define parse
  (match-lambda
    (("(" . rest)
     (define-values (left after-left) (parse rest))
     (define-values (right after-right) (parse (cdr after-left)))
     (values (list (string->symbol (car after-left)) left right) (cdr after-right)))
    ((word . rest) (values (or (string->number word) (string->symbol word)) rest))))

(define derivative
  (match-lambda
    (('* left right) `(+ (* ,(derivative left) ,right) (* ,left ,(derivative right))))
    ((operator . terms) (cons operator (map derivative terms)))
    ('x 1)
    (_ 0)))

(define (operation name) (assq-ref `((+ . ,+) (- . ,-) (* . ,*)) name))

(define (simplify formula)
  (match (if (pair? formula) (cons (car formula) (map simplify (cdr formula))) formula)
    ((operator (? number? left) (? number? right)) ((operation operator) left right))
    ((or ('* 0 _) ('* _ 0)) 0)
    ((or ('* 1 term) ('* term 1) ('+ 0 term) ((or '+ '-) term 0)) term)
    (('- left right) (if (equal? left right) 0 `(- ,left ,right)))
    (other other)))

(define (evaluate formula bindings)
  (match formula
    ((operator left right) ((operation operator) (evaluate left bindings) (evaluate right bindings)))
    ((? symbol? name) (assq-ref bindings name))
    (number number)))

(define (solve text)
  (define-values (formula rest) (parse (string-split text #\space)))
  (let ((slope (simplify (derivative formula))))
    (make-entry text slope (evaluate slope '((x . 0.5) (y . 1.25))))))

(define (main steps)
  (define latest (make-hash-table))
  (do ((step 0 (+ step 1))) ((= step steps))
    (let ((entries (list-tabulate 200 (lambda (_) (solve (formula->string (random-formula 7)))))))
      (hash-set! latest (modulo step 4)
                 (sort entries (lambda (a b) (< (entry-value a) (entry-value b)))))
      (display "step done\n")
      (force-output))))
