# curlew -options_file examples/capacitor/case.yaml -output capacitor.vtu
#
# Layers in series: C = 4 pi eps0 / ((1/a - 1/b) / 4 + 1/b - 1/c) = 0.26704 pF, with a, b, c = 1, 1.5, 3 mm.
problem: poisson
mesh: spheres.msh
degree: 3
length_unit: 1e-3
alpha: # the relative permittivity
  coating: 4
dirichlet:
  shell: 0
capacitance: ball
probe: [2, 0, 0]
