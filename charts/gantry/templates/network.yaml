{{- if dig "enabled" true (.Values.networkPolicy | default dict) }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gantry
  namespace: {{ .Release.Namespace }}
  {{- include "gantry.commonLabels" . }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: gantry
  policyTypes: [Ingress]
  ingress:
  - ports:
    - {port: {{ int (.Values.webhookPort | default 9443) }}, protocol: TCP}
    {{- with .Values.apiServerCIDRs }}
    from:
    {{- range . }}
    - ipBlock:
        cidr: {{ . | quote }}
    {{- end }}
    {{- end }}
  - ports:
    - {port: {{ int (.Values.metricsPort | default 8080) }}, protocol: TCP}
    from:
    - namespaceSelector: {}
{{- end }}
