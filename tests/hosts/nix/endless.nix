# Traces 7168 for ever. Its closures exist from the start, and `inner` is found two `with`s up.
let
  inherit (builtins) foldl' genList trace;
  leaves = with { inner = 7; }; with { other = 0; }; n:
    if n == 0 then inner else leaves (n - 1) + leaves (n - 1);
  sizes = rec { half = 5; depth = half + half; };
  step = _: let total = foldl' (_: _: leaves sizes.depth) 0 (genList (n: n) 40); in trace total 0;
  many = genList (n: n) 10000;
in
foldl' (_: _: foldl' (_: step) 0 many) 0 many
