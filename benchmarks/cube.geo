// The unit cube in unstructured tets of size h: gmsh -3 -setnumber h 0.1 cube.geo
SetFactory("OpenCASCADE");
DefineConstant[h = 0.1];
Box(1) = {0, 0, 0, 1, 1, 1};
Mesh.MeshSizeMin = h;
Mesh.MeshSizeMax = h;
