// Heat flow in a material whose fibres circle the z axis: -div(K grad u) = f, with K = alpha (I + 9 t t^T) and
// t = (-y, x, 0). At a distance of 1 from the axis it conducts ten times better along the fibres than across them.
//
//   curlew -problem poisson -qfunction examples/anisotropic_diffusion.h -source 1
QFUNCTION AnisotropicDiffusion(const real x[DIM], real alpha, const real grad_u[DIM], real grad_v[DIM]) {
  const real fibre[3] = {-x[1], x[0], 0};
  real along = 0;
  for (int d = 0; d < DIM; d++) along += fibre[d] * grad_u[d];
  for (int d = 0; d < DIM; d++) grad_v[d] = alpha * (grad_u[d] + 9 * along * fibre[d]);
}
