# Of ten equal pieces of work, `small` does one, `large` four, `fails` two before it throws, and the
# thunk `wanted` three.
{ rounds }:
let
  paths = n: if n == 0 then 1 else paths (n - 1) + paths (n - 1);
  piece = _: paths 11;

  small = x: piece x + 0;
  large = x: piece x + piece x + piece x + piece x;
  fails = x: assert piece x + piece x < 0; 0;
  offer = x: {
    wanted =
      piece x + piece x + piece x;
    unwanted = paths 60;
  };
  take = offered: offered.wanted + 0;

  round = total: x:
    let offered = offer x; in
    total + small x + large x + (if (builtins.tryEval (fails x)).success then 0 else 1)
    + builtins.seq offered (take offered);
in
builtins.foldl' round 0 (builtins.genList (x: x) rounds)
