// (u, v)
QFUNCTION Mass(const real u[COMPONENTS], real v[COMPONENTS]) {
  for (int c = 0; c < COMPONENTS; c++) v[c] = u[c];
}
