// A unit cube of n x 3 x 3 hexes, periodic along every axis.
SetFactory("OpenCASCADE");
DefineConstant[n = 3];
Box(1) = {0, 0, 0, 1, 1, 1};
Transfinite Curve{:} = 4; Transfinite Curve{9:12} = n + 1;
Transfinite Surface{:}; Recombine Surface{:}; Transfinite Volume{1};
Periodic Surface{2} = {1} Translate{1, 0, 0};
Periodic Surface{4} = {3} Translate{0, 1, 0};
Periodic Surface{6} = {5} Translate{0, 0, 1};
Physical Volume("cube") = {1};
