// A unit disk with n edges in a ring whose hole has m. They are not fused, and the hole is wider by `gap`.
SetFactory("OpenCASCADE");
DefineConstant[n = 8, m = 16, gap = 0, faces = 0, solid = 0, merged = 0];
Circle(1) = {0, 0, 0, 1}; Circle(2) = {0, 0, 0, 1 + gap}; Circle(3) = {0, 0, 0, 2};
Curve Loop(11) = {1}; Curve Loop(12) = {2}; Curve Loop(13) = {3};
Plane Surface(1) = {11}; Plane Surface(2) = {13, 12};
Transfinite Curve{1} = n + 1; Transfinite Curve{2} = m + 1; Transfinite Curve{3} = 11;
If (solid)
  Extrude{0, 0, 1}{Surface{1, 2}; Layers{1}; Recombine;}
  Physical Volume("disk") = {1}; Physical Volume("ring") = {2};
Else
  Physical Surface("disk") = {1}; Physical Surface("ring") = {2};
EndIf
If (faces)
  Physical Curve("slit") = {1:faces};
EndIf
If (merged)
  Mesh 2; Coherence Mesh;
EndIf
