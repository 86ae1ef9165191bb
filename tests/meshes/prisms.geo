// A skew block of two prisms. At a high order they are straight only if every node is read in its place.
Point(1) = {0, 0, 0}; Point(2) = {1, 0, 0}; Point(3) = {0.2, 1, 0};
Line(1) = {1, 2}; Line(2) = {2, 3}; Line(3) = {3, 1};
Curve Loop(1) = {1:3}; Plane Surface(1) = {1};
Transfinite Curve{:} = 2; Transfinite Surface{1};
made[] = Extrude{0.1, 0.3, 2}{Surface{1}; Layers{2}; Recombine;};
Physical Volume(1) = {made[1]};
Mesh.SecondOrderLinear = 1;
