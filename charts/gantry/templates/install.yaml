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
{{- $kinds := list }}
{{- range ($.Values.workloads).kinds }}{{ $kinds = append $kinds (splitList "." . | first | lower) }}{{ end }}
{{- $kept := list }}
{{- range $webhook := $object.webhooks }}
{{- $isOfWorkloads := hasSuffix ".workloads.gantry.admission" $webhook.name }}
{{- if or (not $isOfWorkloads) (not $kinds) (has (splitList "." $webhook.name | first) $kinds) }}
{{- $kept = append $kept $webhook }}
{{- $_ := set $object "webhooks" $kept }}
{{- end }}
{{- if or $.Values.observe (eq ($settings.failurePolicy | default "Fail") "Ignore") }}
{{- $_ := set $webhook "failurePolicy" "Ignore" }}
{{- end }}
{{- if and $settings.timeoutSeconds (not $isOfWorkloads) }}{{ $_ := set $webhook "timeoutSeconds" (int $settings.timeoutSeconds) }}{{ end }}
{{- with and (ne $webhook.name "policy.gantry.admission") $settings.namespaceSelector }}
{{- $selector := deepCopy . }}
{{- with $webhook.namespaceSelector }}{{ $_ := set $selector "matchExpressions" (concat .matchExpressions ($selector.matchExpressions | default list)) }}{{ end }}
{{- $_ := set $webhook "namespaceSelector" $selector }}
{{- end }}
{{- with $.Values.caBundle }}{{ $_ := set $webhook.clientConfig "caBundle" (b64enc .) }}{{ end }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
