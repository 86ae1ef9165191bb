// (alpha curl u, curl v) + (beta u, v)
QFUNCTION Maxwell(real alpha, real beta, const real u[DIM], const real curl_u[CURL_DIM], real v[DIM],
                  real curl_v[CURL_DIM]) {
  for (int d = 0; d < DIM; d++) v[d] = beta * u[d];
  for (int d = 0; d < CURL_DIM; d++) curl_v[d] = alpha * curl_u[d];
}
