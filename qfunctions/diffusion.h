// (alpha grad u, grad v)
QFUNCTION Diffusion(real alpha, const real grad_u[DIM], real grad_v[DIM]) {
  for (int d = 0; d < DIM; d++) grad_v[d] = alpha * grad_u[d];
}
