# An evaluation that keeps a catalogue alive through a thunk. docs/nix.md tracks it down.
let
  entry = n: { sku = n; text = builtins.concatStringsSep " " (builtins.genList toString 60); };

  order = n:
    let catalogue = builtins.genList entry 2000;
    in {
      total = builtins.foldl' (sum: e: sum + builtins.stringLength e.text) 0 catalogue;
      discount = builtins.length catalogue / 100;
    };

  orders = builtins.genList order 50;
in
builtins.foldl' (sum: o: sum + o.total) 0 orders + builtins.length orders
