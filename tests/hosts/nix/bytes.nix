# Each part makes objects of one type. `part` is one of them, "all", or "none" for just the loop.
{ part }:
let
  inherit (builtins) foldl' genList listToAttrs concatStringsSep;
  numbers = genList (n: n) 30;
  fields = prefix: listToAttrs (genList (n: { name = "${prefix}${toString n}"; value = n; }) 7);
  north = fields "n";
  south = fields "s";
  word = concatStringsSep "" (genList (_: "abcdefg") 17);
  same = x: x;

  parts = {
    list = x: numbers ++ numbers;
    set = x: north // south;
    string = x: word + word;
    value = x: [ [ x ] [ x ] ];
    environment = x: same x + same x + same x + same x + same x + same x;
  };
  chosen = builtins.mapAttrs (name: f: if part == "all" || part == name then f else same) parts;
  inherit (chosen) list set string value environment;
  step = x: _:
    if list x == null || set x == null || string x == null || value x == null
      || environment x == null then 0 else x;
  hundreds = genList same 400;
in
foldl' (x: _: foldl' step x hundreds) 1 hundreds
