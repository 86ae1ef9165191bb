// A unit square of 4 x 4 quads whose side x = 0 is joined to x = 1, with its bottom in two halves and an empty group.
// With `turned`, a quarter of a ring with radii 1 and 2, whose side on the x axis is joined to that on the y axis.
DefineConstant[turned = 0];
If (turned)
  Point(9) = {0, 0, 0};
  For i In {0:2}
    Point(1 + i) = {Cos(i * Pi / 4), Sin(i * Pi / 4), 0}; Point(4 + i) = {2 * Cos(i * Pi / 4), 2 * Sin(i * Pi / 4), 0};
  EndFor
  Circle(1) = {1, 9, 2}; Circle(2) = {2, 9, 3}; Circle(3) = {4, 9, 6};
Else
  For i In {0:2}
    Point(1 + i) = {i / 2, 0, 0}; Point(4 + i) = {i / 2, 1, 0};
  EndFor
  Line(1) = {1, 2}; Line(2) = {2, 3}; Line(3) = {4, 6};
EndIf
Line(4) = {1, 4}; Line(5) = {3, 6};
Curve Loop(1) = {1, 2, 5, -3, -4}; Plane Surface(1) = {1};
Transfinite Curve{1, 2} = 3; Transfinite Curve{3:5} = 5; Transfinite Surface{1} = {1, 3, 6, 4}; Recombine Surface{1};
If (turned)
  Periodic Curve{5} = {4} Rotate{{0, 0, 1}, {0, 0, 0}, Pi / 2};
Else
  Periodic Curve{5} = {4} Translate{1, 0, 0};
EndIf
Physical Curve("left", 1) = {4}; Physical Curve("right", 2) = {5}; Physical Curve("sides", 3) = {4, 5};
Physical Curve("near", 4) = {1}; Physical Curve("far", 5) = {2}; Physical Curve("guard", 6) = {};
Physical Surface("plate", 1) = {1};
