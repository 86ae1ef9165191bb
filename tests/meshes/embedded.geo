// A sheet and two points embedded in a cube.
SetFactory("OpenCASCADE");
Box(1) = {0, 0, 0, 1, 1, 1};
Rectangle(20) = {0.25, 0.25, 0.5, 0.5, 0.5};
Point(100) = {0.5, 0.5, 0.25};
Point(101) = {0.5, 0.5, 0.5};
Surface{20} In Volume{1};
Point{100} In Volume{1};
Point{101} In Surface{20};
Physical Volume("air", 1) = {1};
Physical Surface("sheet", 2) = {20};
Mesh.MeshSizeMin = 1;
