{{- /* values.schema.json knows the built-in rules, and this the policy's own. */}}
{{- $policy := .Values.policy | default dict }}
{{- $known := list "custom.*" }}
{{- range $policy.custom }}{{ $known = append $known .id }}{{ end }}
{{- $named := keys ($policy.rules | default dict) }}
{{- range $policy.scopes }}{{ $named = concat $named (keys (.rules | default dict)) }}{{ end }}
{{- range $policy.exceptions }}{{ $named = concat $named .rules }}{{ end }}
{{- range $named }}
{{- if and (hasPrefix "custom." .) (not (has . $known)) }}
{{- fail (printf "policy: %s is not a rule; check its spelling, or add it to policy.custom" .) }}
{{- end }}
{{- end }}
# The name has no hash suffix, because Gantry reloads the file without a restart.
apiVersion: v1
kind: ConfigMap
metadata:
  name: gantry-policy
  namespace: {{ .Release.Namespace }}
  {{- include "gantry.commonLabels" . }}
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
