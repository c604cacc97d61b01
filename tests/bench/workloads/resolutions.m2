-- Free resolutions and factoring, whose engines allocate outside the collector.
setRandomSeed 1;
for round from 1 to value last scriptCommandLine do (
    R := ZZ/32003[vars(0..6)];
    print betti res(ideal random(R^1, R^{6:-2}), FastNonminimal => true);
    S := QQ[vars(0..2)];
    for i from 1 to 4 do print(#factor product(3, k -> random(4, S) + 1)));
