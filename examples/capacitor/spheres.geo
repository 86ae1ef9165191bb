// A spherical capacitor in millimetres: a ball of radius 1, coated to radius 1.5, in a grounded shell of radius 3.
// gmsh -3 spheres.geo
SetFactory("OpenCASCADE");
Sphere(1) = {0, 0, 0, 1};
Sphere(2) = {0, 0, 0, 1.5};
Sphere(3) = {0, 0, 0, 3};
BooleanDifference(4) = {Volume{3}; Delete;}{Volume{2};};
BooleanDifference(5) = {Volume{2}; Delete;}{Volume{1}; Delete;};
Coherence;

Physical Volume("coating") = {5};
Physical Volume("air") = {4};
ball[] = Surface In BoundingBox{-1.1, -1.1, -1.1, 1.1, 1.1, 1.1};
inside[] = Surface In BoundingBox{-1.6, -1.6, -1.6, 1.6, 1.6, 1.6};
shell[] = Surface{:};
shell[] -= inside[];
Physical Surface("ball") = {ball[]};
Physical Surface("shell") = {shell[]};

Mesh.MeshSizeFromCurvature = 14;
Mesh.MeshSizeMax = 2;
Mesh.ElementOrder = 2;
Mesh.Binary = 1;
