// (grad u, grad v)
QFUNCTION Laplace(const real grad_u[COMPONENTS][DIM], real grad_v[COMPONENTS][DIM]) {
  for (int c = 0; c < COMPONENTS; c++) {
    for (int d = 0; d < DIM; d++) grad_v[c][d] = grad_u[c][d];
  }
}
