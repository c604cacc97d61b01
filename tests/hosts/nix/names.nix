# Every way in which a frame gets its name. Each allocates, so that each is sampled.
let
  inherit (builtins) genList length;
  grow = n: length (genList (x: x) n);
  curried = a: b: c:
    grow (a + b + c);
  nameless = list: map (n:
    grow n) list;
  defaults = { size ? grow 30 }: size + 1;
  binds = n:
    let
      inner =
        grow n;
    in
    inner + 1;
in
with { size = 20; };
[
  (curried 10 10 10)
  (nameless [ size ])
  (defaults { })
  (binds size)
  (import ./package { inherit grow; }).built
  ({ "odd name \"é\"" = n: grow n; }."odd name \"é\"" 20)
  ({ "" = n: grow n; }."" 20)
]
