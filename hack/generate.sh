#!/usr/bin/env bash
# generate.sh ROOT writes every generated file below ROOT.
set -euo pipefail
out=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

# The small stand-ins of other groups are written by hand.
rm -f "$out"/config/crd/{nvcre.nvidia.com,trainer.kubeflow.org}_*.yaml
bin/controller-gen crd:maxDescLen=0,generateEmbeddedObjectMeta=true paths=./internal/api/... output:dir="$out/config/crd"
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
# when CONDITION FILE... has the files only where the condition holds.
when() {
  echo "{{- if $1 }}"
  templated "${@:2}"
  echo '{{- end }}'
}
{
  echo '{{- /* Generated from config/ by make generate. install.yaml applies the values. */}}'
  echo '{{- define "gantry.install" }}'
  templated manager/{service,disruption}.yaml rbac/{account,cluster,namespace,dry-run-only,fairness}.yaml
  when .Values.readSecrets secrets/rbac.yaml
  when '(.Values.trainer).enabled' with-trainer/rbac.yaml
  when 'eq .Values.certSource "self-signed"' default/self-signed.yaml
  when 'eq .Values.certSource "cert-manager"' certmanager/cert-manager.yaml
  templated webhook/{mutating,validating}.yaml
  # The value of the component's patch is one more item of that list of webhooks.
  echo '{{- if (.Values.trainer).enabled }}'
  templated with-trainer/webhook.yaml | sed -e '1,/^  value:/d' -e 's/^  //' -e 's/^  name: trainer/- name: trainer/'
  echo '{{- end }}'
  echo '{{- end }}'
} >"$out/charts/gantry/templates/_generated.tpl"
