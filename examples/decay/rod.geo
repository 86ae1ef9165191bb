// The cross-section of a copper rod of radius 5 mm, in metres, with smaller cells near its surface.
// gmsh -2 rod.geo
SetFactory("OpenCASCADE");
Disk(1) = {0, 0, 0, 5e-3};
Physical Surface("copper") = {1};
Physical Curve("surface") = {1};

Field[1] = MathEval;
Field[1].F = "2e-3 - 0.26 * Sqrt(x * x + y * y)";
Background Field = 1;
Mesh.MeshSizeExtendFromBoundary = 0;
Mesh.ElementOrder = 3;
Mesh.Binary = 1;
