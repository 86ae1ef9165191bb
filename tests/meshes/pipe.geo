// A quarter of a pipe with radii 1 and 2 and length 1, in tets or hexes.
DefineConstant[hexes = 0];
Point(1) = {0, 0, 0}; Point(2) = {1, 0, 0}; Point(3) = {2, 0, 0}; Point(4) = {0, 2, 0}; Point(5) = {0, 1, 0};
Line(1) = {2, 3}; Circle(2) = {3, 1, 4}; Line(3) = {4, 5}; Circle(4) = {5, 1, 2};
Curve Loop(1) = {1:4}; Plane Surface(1) = {1};
If (hexes)
  Transfinite Curve{1, 3} = 3; Transfinite Curve{2, 4} = 4; Transfinite Surface{1}; Recombine Surface{1};
  made[] = Extrude{0, 0, 1}{Surface{1}; Layers{2}; Recombine;};
Else
  MeshSize{:} = 0.8;
  made[] = Extrude{0, 0, 1}{Surface{1};};
EndIf
Physical Volume("pipe") = {made[1]};
Physical Surface("inner") = {made[5]};
Physical Surface("outer") = {made[3]};
