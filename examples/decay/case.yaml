# curlew -options_file examples/decay/case.yaml -output decay.vtu
#
# A field along a copper rod grows as exp(s t), with s = 1e4 / second. It drives an electric field u round the rod,
# here 1 V/m at the surface, with curl(curl u / mu) + sigma s u = 0. That decays inward within d = 1 / sqrt(mu sigma s)
# = 1.17 mm: |u| = I1(r / d) / I1(R / d), where I1 is the modified Bessel function and R = 5 mm.
problem: maxwell
mesh: rod.msh
degree: 3
alpha: 1 / (4e-7 * pi) # 1 / mu
beta: 5.8e7 * 1e4 # sigma s
dirichlet:
  surface: [-y / 5e-3, x / 5e-3]
probe: 4e-3,0; 3e-3,0; 2e-3,0
