// Two active fields, a passive one and stored data, feeding two active and two passive outputs. It is not linear.
QFUNCTION Coupled(const real x[3], real weight, const real grad_t[3], const real curl_e[3], const real flow[2][3],
                  const real data[2], real heat[1], real force[3], real load[2], real record[2]) {
  for (int i = 0; i < 3; i++) {
    heat[0] += flow[0][i] * grad_t[i] + data[0] * curl_e[i] * curl_e[i];
    force[i] = sin(x[i]) * grad_t[(i + 1) % 3] + flow[1][i];
  }
  load[0] = exp(data[1]), load[1] = curl_e[2];
  record[0] = weight, record[1] = x[0] * grad_t[1];
}
