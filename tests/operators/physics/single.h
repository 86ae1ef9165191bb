// One input and one output, which may differ in size and space.
QFUNCTION Single(real data, const real u[u_size], real v[v_size]) {
  for (int i = 0; i < v_size; i++)
    for (int j = 0; j < u_size; j++) v[i] += (2 + data) * u[j] / (1 + i + 2 * j);
}
