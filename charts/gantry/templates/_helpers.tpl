{{- /* The accounts of the Workflow controller, as a CEL list. */}}
{{- define "gantry.controllerUsers" -}}
{{- dig "controller" "users" (list "system:serviceaccount:nvcre:nvcre-manager") (.Values.policy | default dict) | toJson | replace "\"" "'" }}
{{- end }}

{{- /* The labels of an object that has no others, as a line of its metadata. */}}
{{- define "gantry.commonLabels" }}
{{- with .Values.commonLabels }}
  labels: {{ toJson . }}
{{- end }}
{{- end }}

{{- /* Labels with the one that the selectors go by. It takes a list of maps, of which the first wins. */}}
{{- define "gantry.labels" }}
{{- $labels := dict "app.kubernetes.io/name" "gantry" }}
{{- range . }}{{ $labels = merge $labels (. | default dict) }}{{ end }}
{{- toJson $labels }}
{{- end }}

{{- define "gantry.image" }}
{{- with .Values.image }}
{{- if .digest }}{{ printf "%s@%s" .repository .digest }}
{{- else }}{{ printf "%s:%s" .repository (.tag | default $.Chart.AppVersion) }}
{{- end }}
{{- end }}
{{- end }}

{{- /* The container's resources: cpuRequest and memoryMiB, unless resources says otherwise. */}}
{{- define "gantry.resources" }}
{{- $own := deepCopy (.Values.resources | default dict) }}
{{- $memory := dig "limits" "memory" (dig "requests" "memory" (printf "%dMi" (int .Values.memoryMiB)) $own) $own }}
{{- $cpu := dig "limits" "cpu" (toString .Values.cpuRequest) $own }}
{{- toJson (merge $own (dict "requests" (dict "cpu" $cpu "memory" $memory) "limits" (dict "memory" $memory))) }}
{{- end }}

{{- /* The plural of a kind, as Kubernetes guesses it. */}}
{{- define "gantry.plural" }}
{{- $name := lower . }}
{{- if regexMatch "(s|x|ch|sh)$" $name }}{{ $name }}es
{{- else if regexMatch "[^aeiou]y$" $name }}{{ trimSuffix "y" $name }}ies
{{- else }}{{ $name }}s
{{- end }}
{{- end }}
