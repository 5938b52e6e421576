{{- /* The objects of config/, with the values that change them. */}}
{{- range splitList "\n---\n" (include "gantry.install" .) }}
{{- $object := fromYaml . }}
{{- with $object.Error }}{{ fail . }}{{ end }}
{{- if $object.kind }}

{{- with $.Values.commonLabels }}
{{- $_ := set $object.metadata "labels" (merge ($object.metadata.labels | default dict) .) }}
{{- end }}

{{- if and $object.webhooks (eq $.Values.certSource "cert-manager") }}
{{- $_ := set $object.metadata "annotations" (dict "cert-manager.io/inject-ca-from" (printf "%s/gantry-serving" $.Release.Namespace)) }}
{{- end }}

{{- $settings := $.Values.webhooks | default dict }}
{{- range $webhook := $object.webhooks }}
{{- if or $.Values.observe (eq ($settings.failurePolicy | default "Fail") "Ignore") }}
{{- $_ := set $webhook "failurePolicy" "Ignore" }}
{{- end }}
{{- with $settings.timeoutSeconds }}{{ $_ := set $webhook "timeoutSeconds" (int .) }}{{ end }}
{{- with $settings.namespaceSelector }}{{ $_ := set $webhook "namespaceSelector" . }}{{ end }}
{{- with $.Values.caBundle }}{{ $_ := set $webhook.clientConfig "caBundle" (b64enc .) }}{{ end }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
