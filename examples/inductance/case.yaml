# curlew -options_file examples/inductance/case.yaml -output inductance.vtu
#
# u is the vector potential of 1 A along the wire, and curl u the flux density B. The whole boundary is a perfect
# conductor that leads the current back. The energy a(u, u) is L I^2, so here it is the inductance in henries:
# L = mu0 l / (2 pi) (1/4 + 10 ln 2 + ln 2) = 6.2997 nH, from the wire, the ferrite and the air, with l = 4 mm.
problem: maxwell
mesh: coax.msh
degree: 3
alpha: # 1 / mu
  wire: 1 / (4e-7 * pi)
  ferrite: 1 / (4e-7 * pi * 10)
  air: 1 / (4e-7 * pi)
beta: 0
source: # A / m^2
  wire: [0, 0, 1 / (pi * 1e-3^2)]
flux: cut=[0,1,0]
probe: [3e-3, 0, 2e-3]
