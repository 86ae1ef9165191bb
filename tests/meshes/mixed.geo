// A quarter of a pipe with radii 1 and 2 and length 1: half hexes and half prisms, with tets for as far again on those.
Point(1) = {0, 0, 0};
For i In {0:2}
  Point(10 + i) = {Cos(i * Pi / 4), Sin(i * Pi / 4), 0}; Point(20 + i) = {2 * Cos(i * Pi / 4), 2 * Sin(i * Pi / 4), 0};
  Line(1 + i) = {10 + i, 20 + i};
EndFor
For i In {0:1}
  Circle(10 + i) = {10 + i, 1, 11 + i}; Circle(20 + i) = {20 + i, 1, 21 + i};
  Curve Loop(1 + i) = {1 + i, 20 + i, -(2 + i), -(10 + i)}; Plane Surface(1 + i) = {1 + i};
EndFor
Transfinite Curve{:} = 3; Transfinite Surface{:}; Recombine Surface{2};
prisms[] = Extrude{0, 0, 1}{Surface{1}; Layers{1}; Recombine;};
hexes[] = Extrude{0, 0, 1}{Surface{2}; Layers{1}; Recombine;};
tets[] = Extrude{0, 0, 1}{Surface{prisms[0]};};
MeshSize{:} = 1;
Physical Volume("prisms") = {prisms[1]};
Physical Volume("hexes") = {hexes[1]};
Physical Volume("tets") = {tets[1]};
Physical Surface("bottom") = {1, 2};
Physical Surface("between") = {prisms[4]};
