# Holds a list, waits for the pipe "go" to end, and then works on and on, three parts to one.
let
  inherit (builtins) foldl' genList length readFile deepSeq seq;
  hoard = genList (i: genList (j: j) 100) 4000;
  work = count: foldl' (sum: i: sum + length [ i i sum ]) 0 (genList (i: i) count);
  threeParts = sum: sum + work 24000;
  onePart = sum: sum + work 8000;
  repeat = step: start: foldl' (sum: _: step sum) start (genList (i: i) 3000);
  round = sum: let after = threeParts sum; in seq after (onePart after);
in
deepSeq hoard (seq (readFile ./go) (repeat (repeat round) 0 + length hoard))
