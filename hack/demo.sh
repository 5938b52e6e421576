#!/usr/bin/env bash
# The demo. Run it as `gantry sandbox --pool-at-zero -- hack/demo.sh`; it fails if an outcome differs.
set -euo pipefail
cd "$(dirname "$0")/.."

step() { printf '\n== %s\n' "$*"; }

# expect admitted|refused TEXT COMMAND...: run the command, show what it said, and look for the text.
expect() {
  local want=$1 text=$2 got=admitted output
  shift 2
  printf '$ %s\n' "$*"
  output=$("$@" 2>&1) || got=refused
  printf '%s\n' "$output"
  if [[ $got != "$want" || $output != *"$text"* ]]; then
    printf 'demo: expected it to be %s, with "%s"\n' "$want" "$text" >&2
    exit 1
  fi
}

step "The cluster has GPU nodes of two platforms"
kubectl get nodes -o custom-columns='NAME:.metadata.name,PROVIDER:.spec.providerID,GPU:.metadata.labels.nvidia\.com/gpu\.product'

step "A Job that asks for more GPUs than a node has is refused"
ask_for_16() { sed 's/gpu: 8/gpu: 16/' examples/job.yaml | kubectl apply -f -; }
expect refused '[fit.gpus]' ask_for_16
expect admitted created kubectl apply --dry-run=server -f examples/job.yaml

step "A plan says what is in a Job's way, and which size would start"
kubectl create namespace vision
kubectl --namespace vision create quota gpus --hard requests.nvidia.com/gpu=24
plan_eight() { sed 's/: 2$/: 8/' examples/job.yaml | bin/gantry plan --namespace vision -; }
expect refused 'the quota allows at most parallelism: 3' plan_eight

step "A pool with no node yet serves a Job, up to its limit"
run_on_h200s() {
  local placement='spec: {template: {spec: {nodeSelector: {example.com/pool: h200}, tolerations: [{key: example.com/h200}]}}}'
  sed "s/: 2$/: $1/" examples/job.yaml | kubectl patch --local -f - --patch "$placement" -o yaml | kubectl apply --dry-run=server -f -
}
expect admitted created run_on_h200s 8
expect refused 'parallelism: 8 fits' run_on_h200s 600

step "A rollout whose new pods would wait for the GPUs of its old ones is refused"
expect admitted created kubectl apply -f examples/deployment.yaml
update_with() { sed -e 's/25.06/25.08/' -e "s/maxSurge: 0, maxUnavailable: 1/$1/" examples/deployment.yaml | kubectl apply -f -; }
expect refused '[fit.rollout]' update_with 'maxSurge: 1, maxUnavailable: 0'
expect admitted configured update_with 'maxSurge: 0, maxUnavailable: 1'
kubectl delete -f examples/deployment.yaml

step "One Workflow, applied to each pool"
expect admitted created kubectl apply -f examples/workflow.yaml
apply_to_gcp() { sed -e 's/pool: aws/pool: gcp/' -e 's/name: burn-in/name: burn-in-gcp/' examples/workflow.yaml | kubectl apply -f -; }
expect admitted created apply_to_gcp

step "Each was resolved for its nodes"
trainer=.spec.jobTemplate.spec.workload.trainJob.trainer
stamp='.metadata.annotations.nvcrectl\.nvidia\.com/detected'
stored=$(kubectl get workflows -o custom-columns="NAME:.metadata.name,PLATFORM:$stamp-platform,GPU:$stamp-gpu-architecture,PROCESSES:$trainer.numProcPerNode,ENV:$trainer.env[*].name")
printf '%s\n' "$stored"
diff <(tr -s ' ' <<<"$stored" | tail -n +2) - <<'END'
burn-in aws h100 8 NCCL_DEBUG,FI_PROVIDER
burn-in-gcp gcp gb200 4 NCCL_DEBUG,NCCL_NET
END

step "Applying it again changes nothing"
kubectl diff -f examples/workflow.yaml
echo "kubectl diff is empty"

step "A run whose first pod fits its quota, but not both, is refused"
kubectl create namespace small-team
kubectl --namespace small-team create quota gpus --hard requests.nvidia.com/gpu=12
expect refused '[fit.quota]' kubectl --namespace small-team apply -f examples/workflow.yaml

step "A run that a taint would keep off one of its nodes is refused"
kubectl create namespace other-team
kubectl taint node aws-3 dedicated=research:NoSchedule
expect refused '[fit.placement]' kubectl --namespace other-team apply -f examples/workflow.yaml
kubectl taint node aws-3 dedicated-

step "A broken TrainingRuntime is refused"
expect refused '[preflight.dry-run]' kubectl apply -f examples/refused/broken-runtime.yaml

step "A WorkloadRun is judged by the Workflow that it will become"
apply_to_small_team() { { cat examples/workloadrun.yaml; echo '  gpusPerNode: 8'; } | kubectl --namespace small-team apply -f -; }
expect refused '[fit.quota]' apply_to_small_team
expect admitted created kubectl apply -f examples/workloadrun.yaml

step "A slip in a Certification is found before its tests run"
expect refused '[run.spec]' kubectl apply -f examples/refused/bad-threshold.yaml
expect admitted created kubectl apply -f examples/certification.yaml

step "A TrainJob is held to every node that its pods may use"
kubectl create namespace trainers
apply_too_wide() { sed 's/numNodes: 4/numNodes: 6/' examples/trainjob.yaml | kubectl --namespace trainers apply -f -; }
expect refused 'numNodes: 4 fits' apply_too_wide
expect admitted created kubectl --namespace trainers apply -f examples/trainjob.yaml
kubectl --namespace trainers delete -f examples/trainjob.yaml

step "A bad template is refused"
expect refused '[catalog.schema]' kubectl apply -f examples/refused/bad-template.yaml

step "A good template and its instance are admitted"
expect admitted created kubectl apply -f examples/template.yaml
expect admitted created kubectl apply -f examples/use-template.yaml

step "Pre-flight stored nothing"
expect admitted 'No resources found' kubectl get trainingruntimes,trainjobs,jobs.nvcre.nvidia.com,jobs.batch,pods,podtemplates --all-namespaces

printf '\nEvery outcome was as expected.\n'
