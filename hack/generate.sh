#!/usr/bin/env bash
# generate.sh ROOT writes every generated file below ROOT.
set -euo pipefail
out=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

rm -f "$out"/config/crd/*_*.yaml
bin/controller-gen crd:maxDescLen=0,generateEmbeddedObjectMeta=true paths=./internal/{api,kinds}/... output:dir="$out/config/crd"
go run ./hack/generate "$out"

# The chart takes from config/ whatever has few or no values in it.
templated() {
  local file
  for file in "$@"; do
    echo ---
    sed -e 's/gantry-system/{{ .Release.Namespace }}/g' \
      -e "s/\['system:serviceaccount:nvcre:nvcre-manager'\]/{{ include \"gantry.controllerUsers\" . }}/" "$out/config/$file"
  done
}
{
  echo '{{- /* Generated from config/ by make generate. */}}'
  templated manager/{service,disruption}.yaml rbac/{account,cluster,namespace,dry-run-only,fairness}.yaml
  echo '{{- if .Values.readSecrets }}'
  templated secrets/rbac.yaml
  echo '{{- end }}'
  echo '{{- if .Values.trainer.enabled }}'
  templated with-trainer/rbac.yaml
  echo '{{- end }}'
  echo '{{- if eq .Values.certSource "self-signed" }}'
  templated default/self-signed.yaml
  echo '{{- else }}'
  templated certmanager/cert-manager.yaml
  echo '{{- end }}'
  templated webhook/{mutating,validating}.yaml | awk '
    { sub(/failurePolicy: Fail/, "failurePolicy: {{ ternary \"Ignore\" \"Fail\" .Values.observe }}"); print }
    /^metadata:/ {
      print "  {{- if eq .Values.certSource \"cert-manager\" }}"
      print "  annotations:"
      print "    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/gantry-serving"
      print "  {{- end }}"
    }'
  # The value of the component's patch is one more item of that list of webhooks.
  echo '{{- if .Values.trainer.enabled }}'
  templated with-trainer/webhook.yaml | sed -e '1,/^  value:/d' -e 's/^  //' -e 's/^  name: trainer/- name: trainer/'
  echo '{{- end }}'
} >"$out/charts/gantry/templates/generated.yaml"
