// The integrand stress(u) : grad v of an isotropic solid, whose Lame parameters are lambda and mu.
QFUNCTION Hooke(const real lame[2], const real grad_u[DIM][DIM], real grad_v[DIM][DIM]) {
  real divergence = 0;
  for (int i = 0; i < DIM; i++) divergence += grad_u[i][i];
  for (int i = 0; i < DIM; i++) {
    for (int j = 0; j < DIM; j++) grad_v[i][j] = lame[1] * (grad_u[i][j] + grad_u[j][i]);
    grad_v[i][i] += lame[0] * divergence;
  }
}
