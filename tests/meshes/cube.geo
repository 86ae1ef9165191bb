// A unit cube as one hex or six tets. At a high order they are straight only if every node is read in its place.
DefineConstant[hexes = 0];
Point(1) = {0, 0, 0};
edge[] = Extrude{1, 0, 0}{Point{1}; Layers{1};};
If (hexes)
  face[] = Extrude{0, 1, 0}{Curve{edge[1]}; Layers{1}; Recombine;};
  made[] = Extrude{0, 0, 1}{Surface{face[1]}; Layers{1}; Recombine;};
Else
  face[] = Extrude{0, 1, 0}{Curve{edge[1]}; Layers{1};};
  made[] = Extrude{0, 0, 1}{Surface{face[1]}; Layers{1};};
EndIf
Physical Volume("cube") = {made[1]};
Mesh.SecondOrderLinear = 1;
