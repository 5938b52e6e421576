apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gantry
  namespace: {{ .Release.Namespace }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: gantry
  policyTypes: [Ingress]
  ingress:
  - ports:
    - {port: 9443, protocol: TCP}
    {{- with .Values.apiServerCIDRs }}
    from:
    {{- range . }}
    - ipBlock:
        cidr: {{ . | quote }}
    {{- end }}
    {{- end }}
  - ports:
    - {port: 8080, protocol: TCP}
    from:
    - namespaceSelector: {}
