# The name has no hash suffix, because Gantry reloads the file without a restart.
apiVersion: v1
kind: ConfigMap
metadata:
  name: gantry-policy
  namespace: {{ .Release.Namespace }}
data:
  policy.yaml: |-
    apiVersion: gantry.admission/v1alpha1
    kind: Policy
    {{- with .Values.policy }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- with .Values.trustedRoot }}
  trusted_root.json: {{ toJson . }}
  {{- end }}
