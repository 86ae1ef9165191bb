// A unit cube that is periodic along x with two cells across, hexes and then prisms. The two halves of its side at
// y = 0 have the same vertices once they are joined.
Point(1) = {0, 0, 0};
edge[] = Extrude{0, 1, 0}{Point{1}; Layers{2};};
left[] = Extrude{0.5, 0, 0}{Curve{edge[1]}; Layers{1}; Recombine;};
right[] = Extrude{0.5, 0, 0}{Curve{left[0]}; Layers{1};};
Extrude{0, 0, 1}{Surface{left[1], right[1]}; Layers{2}; Recombine;}
e = 1e-6;
start[] = Surface In BoundingBox{-e, -e, -e, e, 1 + e, 1 + e};
finish[] = Surface In BoundingBox{1 - e, -e, -e, 1 + e, 1 + e, 1 + e};
Periodic Surface{finish[0]} = {start[0]} Translate{1, 0, 0};
Physical Volume("cube") = Volume{:};
Physical Surface("patch") = Surface In BoundingBox{-e, -e, -e, 0.5 + e, e, 1 + e};
Physical Surface("seam") = {start[0]};
