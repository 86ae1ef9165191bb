// (alpha grad u, grad v) + (beta u, v)
QFUNCTION DiffusionReaction(real alpha, real beta, real u, const real grad_u[DIM], real v[1], real grad_v[DIM]) {
  v[0] = beta * u;
  for (int d = 0; d < DIM; d++) grad_v[d] = alpha * grad_u[d];
}
