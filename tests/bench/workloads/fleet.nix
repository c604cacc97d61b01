# Configures fleets of machines as a module system does: layers of settings are merged in a fixed
# point, checked, and written out as unit files.
{ steps }:
with builtins;
let
  fix = f: let result = f result; in result;
  merge = zipAttrsWith (_: values:
    if all isAttrs values then merge values
    else if all isList values then concatLists values
    else elemAt values (length values - 1));
  remainder = a: b: a - a / b * b;

  service = seed: index: config:
    let name = "service-${toString index}"; in {
      services.${name} = {
        port = 8000 + remainder (seed * 31 + index * 7) 997;
        after = if index == 0 then [ ] else [ "service-${toString (index / 2)}" ];
        rank = foldl' (rank: other: rank + config.services.${other}.rank) 1
          config.services.${name}.after;
        environment = { HOST = config.name; DATA = "/var/lib/${name}"; };
      };
      firewall = [ config.services.${name}.port ];
    };
  hardening = index: _: {
    services."service-${toString (3 * index)}".environment = { UMASK = "077"; HOST = "localhost"; };
  };

  machine = seed: fix (config: merge ([ { name = "node-${toString seed}"; } ]
    ++ map (layer: layer config) (genList (service seed) 30 ++ genList hardening 10)));

  lines = f: set: concatStringsSep "\n" (attrValues (mapAttrs f set));
  unit = name: settings: ''
    [${replaceStrings [ "-" ] [ "_" ] name}]
    After=${toString settings.after}
    Rank=${toString settings.rank}
    ${lines (key: value: "Environment=${key}=${toJSON value}") settings.environment}
  '';
  render = config:
    assert all (port: port >= 8000) config.firewall;
    lines unit config.services + toJSON (sort lessThan config.firewall);

  fleet = step: foldl' (size: index: size + stringLength (render (machine (step + index)))) 0
    (genList (index: index) 100);
in
foldl' (size: step: let more = fleet step; in seq more (trace "step done" (size + more))) 0
  (genList (step: step) steps)
