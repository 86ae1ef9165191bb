// A periodic square, and a small one that was not cut out of it.
SetFactory("OpenCASCADE");
Rectangle(1) = {0, 0, 0, 1, 1}; Rectangle(2) = {0.47, 0.44, 0, 0.02, 0.02};
MeshSize{:} = 0.25;
Periodic Curve{2} = {4} Translate{1, 0, 0}; Periodic Curve{3} = {1} Translate{0, 1, 0};
Physical Surface("matrix") = {1}; Physical Surface(7) = {2};
