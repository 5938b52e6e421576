{{- if (.Values.serviceMonitor).enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: gantry
  namespace: {{ .Release.Namespace }}
  labels: {{ include "gantry.labels" (list .Values.serviceMonitor.labels .Values.commonLabels) }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: gantry
  endpoints:
  - port: metrics
{{- end }}
