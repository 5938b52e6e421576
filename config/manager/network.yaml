# The API server is not a pod on most clusters, so no selector can name it and
# the webhook port is open. Narrow it to your control plane with an ipBlock.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gantry
  namespace: gantry-system
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: gantry
  policyTypes: [Ingress]
  ingress:
  - ports:
    - {port: 9443, protocol: TCP}
  - ports:
    - {port: 8080, protocol: TCP}
    from:
    - namespaceSelector: {}
