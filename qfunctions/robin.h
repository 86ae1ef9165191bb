// (gamma u, v) on facets. In H(curl) they have only tangential parts there, so it is (gamma n x u, n x v).
QFUNCTION Robin(real gamma, const real u[COMPONENTS], real v[COMPONENTS]) {
  for (int c = 0; c < COMPONENTS; c++) v[c] = gamma * u[c];
}
