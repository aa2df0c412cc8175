repo:
  namespace: quintet
  api: v2.2
