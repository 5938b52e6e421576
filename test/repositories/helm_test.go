package repositories

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/object/manifest"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

const jobTemplate = `{{- range $i := until (int .Values.jobs) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "name" $ }}-{{ $i }}
  namespace: {{ $.Release.Namespace }}
  labels: {{- toYaml $.Values.labels | nindent 4 }}
spec:
  activeDeadlineSeconds: {{ $.Values.deadline }}
  template:
    spec:
      containers:
      - image: "{{ $.Values.global.registry }}/train:{{ $.Values.tag | default $.Chart.Version }}"
        args: [{{ tpl $.Values.argument $ | quote }}, {{ $.Files.Get "files/mode.txt" | quote }}, {{ kindOf $.Values.tag | quote }}]
        resources: {limits: {nvidia.com/gpu: {{ $.Values.gpus }}}}
{{- end }}
`

// drawChart has a dependency, which a value may switch off.
func (r *repository) drawChart() {
	for _, chart := range []string{"charts/trainer", "charts/trainer/charts/helper"} {
		r.write(chart+"/templates/job.yaml", jobTemplate)
		r.write(chart+"/templates/_names.tpl", `{{ define "name" }}{{ .Release.Name }}-{{ .Chart.Name }}{{ end }}`)
		r.write(chart+"/templates/NOTES.txt", "kind: Notes")
		r.write(chart+"/files/mode.txt", r.pick("fast", "slow"))
		r.write(chart+"/values.yaml", "{jobs: 1, gpus: 8, deadline: 60, argument: a, labels: {team: a, tier: b}, global: {registry: ghcr.io}}")
	}
	r.write("charts/trainer/charts/helper/Chart.yaml", "{apiVersion: v2, name: helper, version: 2.0.0}")
	r.write("charts/trainer/Chart.yaml", "{apiVersion: v2, name: trainer, version: 1.0.0, dependencies: [{name: helper, version: 2.0.0, "+
		r.pick("condition: helper.enabled", "alias: other", "tags: [extra]")+"}]}")
}

func (r *repository) drawValues() string {
	return "{" + strings.Join(r.some("jobs: "+r.pick("2", "3"), "gpus: "+r.pick("1", "'4'"), "deadline: "+r.pick("90", "86400000"), "tag: "+r.pick("1.10", "'1.10'", "7"),
		"labels: "+r.pick("{team: b}", "{tier: null}"), "global: {registry: quay.io}", "argument: '--in={{ .Release.Namespace }}'",
		"helper: {enabled: "+r.pick("true", "false")+", gpus: 2}", "tags: {extra: false}"), ", ") + "}"
}

func TestAHelmReleasesChart(t *testing.T) {
	eachRepository(t, func(r *repository) {
		r.drawChart()
		ofConfigMap, inline := r.drawValues(), r.drawValues()
		configMap := Object(r.t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: values, namespace: team}, data: {gpus: '6'}}")
		Set(configMap, "data[values.yaml]", ofConfigMap)
		release := Object(r.t, `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: run, namespace: team}, spec: {
  chart: {spec: {chart: ./charts/trainer, sourceRef: {kind: GitRepository, name: fleet}}}, valuesFrom: [{kind: ConfigMap, name: values}], values: `+inline+`}}`)
		name, namespace := "run", "team"
		args := []string{"--values", Write(r.t, ofConfigMap), "--values", Write(r.t, inline)}
		if r.IntN(2) == 0 {
			Edit(r.t, release, "spec.targetNamespace: vision", "spec.valuesFrom[1]: {kind: ConfigMap, name: values, valuesKey: gpus, targetPath: gpus}")
			name, namespace, args = "vision-run", "vision", append(args, "--set", "gpus=6")
		}
		r.write("clusters/a/release.yaml", YAML(r.t, configMap)+"---\n"+YAML(r.t, release))
		r.requireApplied(r.helmTemplate(name, namespace, args...))
	})
}

func TestAnApplicationsChart(t *testing.T) {
	eachRepository(t, func(r *repository) {
		r.drawChart()
		r.write("charts/trainer/values-prod.yaml", r.drawValues())
		r.write("sites/east.yaml", r.drawValues())
		inline, tag, flag := r.drawValues(), r.pick("8", "1.20", "true"), r.pick("--set", "--set-string")
		application := Object(r.t, `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: run}, spec: {destination: {namespace: team},
  source: {repoURL: "https://127.0.0.1:1/fleet", path: charts/trainer, helm: {valueFiles: [values-prod.yaml, `+r.pick("/sites/east.yaml", "../../sites/east.yaml")+`]}}}}`)
		Set(application, "spec.source.helm.parameters", []any{map[string]any{"name": "tag", "value": tag, "forceString": flag == "--set-string"}})
		if r.IntN(2) == 0 {
			Set(application, "spec.source.helm.values", inline)
		} else {
			Edit(r.t, application, "spec.source.helm.valuesObject: "+inline)
		}
		r.write("apps/run.yaml", YAML(r.t, application))
		r.requireApplied(r.helmTemplate("run", "team",
			"--values", "charts/trainer/values-prod.yaml", "--values", "sites/east.yaml", "--values", Write(r.t, inline), flag, "tag="+tag))
	})
}

func (r *repository) helmTemplate(name, namespace string, args ...string) (objects []map[string]any) {
	helm := exec.CommandContext(r.t.Context(), harness.Helm(r.t, "helm"), append([]string{"template", name, "charts/trainer", "--namespace", namespace}, args...)...)
	helm.Dir, helm.Env = r.root, []string{"HOME=" + filepath.Join(r.root, ".git")}
	output, err := helm.Output()
	NoError(r.t, err)
	documents, err := manifest.Read("output", bytes.NewReader(output))
	NoError(r.t, err)
	for _, d := range documents {
		objects = append(objects, d.Object())
	}
	return objects
}
