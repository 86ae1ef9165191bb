// Couples every value and derivative with every other. It is symmetric and positive definite if the skew is zero.
QFUNCTION General(const real *context, const real data[data_size], const real u[u_size], const real du[du_size],
                  real v[v_size], real dv[dv_size]) {
  const real skew = *context;
  real scale = 1, values = 0, derivatives = 0;
  for (int i = 0; i < data_size; i++) scale += (i + 1) * (data[i] + 0.5) * (data[i] + 0.5);
  for (int i = 0; i < u_size; i++) values += u[i] / (i + 1);
  for (int i = 0; i < du_size; i++) derivatives += du[i] / (i + 2);
  for (int i = 0; i < v_size; i++) v[i] = 9 * scale * u[i] + (values + derivatives) / (i + 1) + skew * derivatives;
  for (int i = 0; i < dv_size; i++) dv[i] = scale * du[i] + (values + derivatives) / (i + 2) + skew * i * du[0];
}
