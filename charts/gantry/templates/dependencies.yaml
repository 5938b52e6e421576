{{- /* The right to dry-run the further kinds of dependency that the policy allows. */}}
{{- $kinds := dig "preflight" "kinds" list (.Values.policy | default dict) }}
{{- if or $kinds .Values.extraRules }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gantry-dependencies
  {{- include "gantry.commonLabels" . }}
rules:
{{- range $kinds }}
{{- $parts := splitList "." . }}
- apiGroups: [{{ rest $parts | join "." | quote }}]
  resources: [{{ include "gantry.plural" (first $parts) | quote }}]
  verbs: [create]
{{- end }}
{{- range .Values.extraRules }}
- {{ toJson . }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gantry-dependencies
  {{- include "gantry.commonLabels" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gantry-dependencies}
subjects:
- kind: ServiceAccount
  name: gantry
  namespace: {{ .Release.Namespace }}
{{- end }}
