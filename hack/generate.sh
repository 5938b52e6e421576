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
    sed -e 's/kube-system, gantry-system/kube-system, "gantry-system"/' -e 's/gantry-system/{{ .Release.Namespace }}/g' \
      -e "s/\['system:serviceaccount:nvcre:nvcre-manager'\]/{{ include \"gantry.controllerUsers\" . }}/" "$out/config/$file"
  done
}
# when CONDITION FILE... has the files only where the condition holds.
when() {
  echo "{{- if $1 }}"
  templated "${@:2}"
  echo '{{- end }}'
}
# webhooks_when CONDITION FILE makes the value of each of a component's patches one more item of the list of webhooks.
webhooks_when() {
  echo "{{- if $1 }}"
  templated "$2" | sed -e '/^    /!d' -e 's/^  //' -e 's/^  name: /- name: /'
  echo '{{- end }}'
}
{
  echo '{{- /* Generated from config/ by make generate. install.yaml applies the values. */}}'
  echo '{{- define "gantry.install" }}'
  templated manager/{state,service,disruption}.yaml rbac/{account,cluster,namespace,dry-run-only,fairness}.yaml
  when .Values.readSecrets secrets/rbac.yaml
  when '(.Values.trainer).enabled' with-trainer/rbac.yaml
  when '(.Values.workloads).enabled' with-workloads/rbac.yaml
  when 'eq .Values.certSource "self-signed"' default/self-signed.yaml
  when 'eq .Values.certSource "cert-manager"' certmanager/cert-manager.yaml
  templated webhook/{mutating,validating}.yaml
  webhooks_when '(.Values.trainer).enabled' with-trainer/webhook.yaml
  webhooks_when '(.Values.workloads).enabled' with-workloads/webhooks.yaml
  echo '{{- end }}'
} >"$out/charts/gantry/templates/_generated.tpl"
