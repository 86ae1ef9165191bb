// A quarter of a disk, periodic by a quarter turn, and a periodic square that is in no group and so is not saved.
Point(1) = {0, 0, 0}; Point(2) = {1, 0, 0}; Point(3) = {0, 1, 0};
Line(1) = {1, 2}; Line(2) = {1, 3}; Circle(3) = {2, 1, 3};
Curve Loop(1) = {1, 3, -2}; Plane Surface(1) = {1};
Periodic Curve{2} = {1} Rotate{{0, 0, 1}, {0, 0, 0}, Pi / 2};
Point(4) = {2, 0, 0}; Point(5) = {2, 1, 0}; Line(4) = {4, 5};
Extrude{1, 0, 0}{Curve{4};}
Periodic Curve{5} = {4} Translate{1, 0, 0};
Transfinite Curve{:} = 4;
Physical Surface("wedge") = {1};
