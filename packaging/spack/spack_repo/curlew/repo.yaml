repo:
  namespace: curlew
  api: v2.0
