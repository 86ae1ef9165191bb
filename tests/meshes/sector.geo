// A quarter of a ring with radii 1 and 2, half in triangles and half in quads, periodic by a quarter turn.
DefineConstant[n = 2];
Point(1) = {0, 0, 0};
For i In {0:2}
  Point(10 + i) = {Cos(i * Pi / 4), Sin(i * Pi / 4), 0}; Point(20 + i) = {2 * Cos(i * Pi / 4), 2 * Sin(i * Pi / 4), 0};
  Line(1 + i) = {10 + i, 20 + i};
EndFor
For i In {0:1}
  Circle(10 + i) = {10 + i, 1, 11 + i}; Circle(20 + i) = {20 + i, 1, 21 + i};
  Curve Loop(1 + i) = {1 + i, 20 + i, -(2 + i), -(10 + i)}; Plane Surface(1 + i) = {1 + i};
EndFor
Transfinite Curve{:} = n + 1; Transfinite Surface{:}; Recombine Surface{2};
Periodic Curve{3} = {1} Rotate{{0, 0, 1}, {0, 0, 0}, Pi / 2};
Physical Surface("ring") = {1, 2};
