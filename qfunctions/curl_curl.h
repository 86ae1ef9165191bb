// (alpha curl u, curl v)
QFUNCTION CurlCurl(real alpha, const real curl_u[CURL_DIM], real curl_v[CURL_DIM]) {
  for (int d = 0; d < CURL_DIM; d++) curl_v[d] = alpha * curl_u[d];
}
