{{- /* The accounts of the Workflow controller, as a CEL list. */}}
{{- define "gantry.controllerUsers" -}}
{{- dig "controller" "users" (list "system:serviceaccount:nvcre:nvcre-manager") (.Values.policy | default dict) | toJson | replace "\"" "'" }}
{{- end }}
