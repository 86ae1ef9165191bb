// A unit cube of n^3 hexes, or of tets with n edges along each of its own, periodic along every axis.
SetFactory("OpenCASCADE");
DefineConstant[n = 3, hexes = 1];
Box(1) = {0, 0, 0, 1, 1, 1};
Transfinite Curve{:} = n + 1;
If (hexes)
  Transfinite Surface{:}; Recombine Surface{:}; Transfinite Volume{1};
Else
  MeshSize{:} = 1 / n;
EndIf
Periodic Surface{2} = {1} Translate{1, 0, 0};
Periodic Surface{4} = {3} Translate{0, 1, 0};
Periodic Surface{6} = {5} Translate{0, 0, 1};
Physical Volume("cube") = {1};
