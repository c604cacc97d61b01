# Each order's `discount` is never asked for, so its thunk keeps `history`: 96,000 texts in all, of
# 256 bytes with their NUL.
let
  inherit (builtins) concatStringsSep deepSeq foldl' genList length seq stringLength;
  half = concatStringsSep "" (genList (_: "x") 127);
  entry = _: half + "-" + half;
  order = number:
    let history = genList entry 8000; in
    deepSeq history {
      inherit number;
      discount = length history / 100;
    };
  orders = genList order 12;
  waste = count: foldl' (sum: _: sum + stringLength (half + half)) 0 (genList (n: n) count);
in
foldl' (sum: each: sum + each.number) 0 orders + foldl' (sum: _: sum + waste 2000) 0 (genList (n: n) 80)
+ length orders
