// Two unit cubes side by side, of 2 x 2 x 2 hexes each, with groups that overlap, are reversed, unnamed or empty.
Point(1) = {0, 0, 0};
edge[] = Extrude{0, 1, 0}{Point{1}; Layers{2};};
face[] = Extrude{0, 0, 1}{Curve{edge[1]}; Layers{2}; Recombine;};
a[] = Extrude{1, 0, 0}{Surface{face[1]}; Layers{2}; Recombine;};
b[] = Extrude{1, 0, 0}{Surface{a[0]}; Layers{2}; Recombine;};
Physical Volume("left half", 1) = {a[1]};
Physical Volume("all: both halves", 2) = {a[1], b[1]};
Physical Volume(7) = {b[1]};
Physical Volume("nothing", 9) = {};
Physical Surface("ends", 1) = {-face[1], b[0]};
Physical Surface("middle", 2) = {a[0]};
Physical Surface(3) = {face[1]};
Physical Curve("edge", 4) = {edge[1]};
