// The inverse of a Laplacian that is a sum over the axes, on its eigenvectors.
QFUNCTION InverseLaplace(const real shares[DIM], const real eigenvalues[DIM], const real u[COMPONENTS],
                         real v[COMPONENTS]) {
  real sum = 0;
  for (int d = 0; d < DIM; d++) sum += shares[d] * eigenvalues[d];
  for (int c = 0; c < COMPONENTS; c++) v[c] = u[c] / sum;
}
