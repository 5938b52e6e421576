package repositories

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/kustomize"
	"github.com/fluxcd/pkg/sourceignore"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestFluxsKustomizations(t *testing.T) {
	eachRepository(t, func(r *repository) {
		r.drawApps()
		settings := Object(r.t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: flux-system}, data: {TAG: '25.06', PODS: '3', MODE: 'on'}}")
		r.write("clusters/a/settings.yaml", YAML(r.t, settings))
		var want []map[string]any
		for i := range 1 + r.IntN(2) {
			kustomization := r.drawKustomization(fmt.Sprint("apps-", i))
			r.write(fmt.Sprintf("clusters/a/apps-%d.yaml", i), YAML(r.t, kustomization))
			want = append(want, r.buildAsFlux(kustomization, settings)...)
		}
		r.requireApplied(want)
	})
}

func (r *repository) job(name string) string {
	return fmt.Sprintf(`apiVersion: batch/v1
kind: Job
metadata: {name: %s, %s}
spec:
  parallelism: %s
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: main
        image: %s
        args: %s
        env: [{name: A, value: %s}]
        envFrom: [{configMapRef: {name: generated}}]
        resources: {limits: {nvidia.com/gpu: 1}}
`, name, r.pick("", "namespace: own", "labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}", "annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}"),
		r.pick("1", "${PODS}", "${PODS:=2}", "${OTHER:-4}"), r.pick("train", "train:1", "train:v${TAG}", "other:${TAG:=2}"),
		r.pick("[]", "${EXTRA:=[]}", `["--rank=${RANK}", "$${HOME}", "$PLAIN", "${MODE^^}", "${TAG/./-}"]`), r.pick("a", `"${MODE}"`, `"${N:=1}"`, `"${A:=${MODE:=x}}"`))
}

// drawApps gives the folder apps/prod a kustomization, or leaves it to Flux to list its files.
func (r *repository) drawApps() {
	r.write("apps/base/job.yaml", r.job("shared"))
	r.write("apps/base/kustomization.yaml", "resources: [job.yaml]\n"+strings.Join(r.some(
		"namePrefix: base-\n", "configMapGenerator: [{name: generated, literals: ['A=${MODE}']}]\n", "commonLabels: {tier: base}\n"), ""))
	r.write("apps/parts/large/kustomization.yaml", `{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component,
  patches: [{target: {kind: Job}, patch: '[{"op": "add", "path": "/spec/backoffLimit", "value": 9}]'}]}`)
	r.write("apps/prod/own.yaml", r.job("own")+"---\n"+r.job("second"))
	if r.IntN(2) == 0 {
		r.write("apps/prod/kustomization.yaml", r.pick("resources: [own.yaml, ../base]\n", "resources: [own.yaml]\nbases: [../base]\n")+strings.Join(r.some(
			"namespace: prod\n", "namePrefix: prod-\n", "images: [{name: train, newName: ghcr.io/acme/train, newTag: '0'}]\n",
			"patches: [{target: {name: own}, patch: '[{\"op\": \"add\", \"path\": \"/spec/suspend\", \"value\": true}]'}]\n"), ""))
		return
	}
	r.write("apps/prod/shared/kustomization.yaml", "resources: [../../base]")
	r.write("apps/prod/deep/er/job.yml", r.job("deep"))
	r.write("apps/prod/drafts/job.yaml", r.job("draft"))
	r.write("apps/prod/next.tmp.yaml", r.job("next"))
	r.write("apps/prod/.sops.yaml", "creation_rules: []")
	r.write(".sourceignore", strings.Join(r.some("drafts/", "*.tmp.yaml", "/apps/prod/deep/er/job.yml"), "\n"))
	r.write("apps/prod/.sourceignore", strings.Join(r.some("/drafts/job.yaml", "!next.tmp.yaml"), "\n"))
}

func (r *repository) drawKustomization(name string) map[string]any {
	return Object(r.t, `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {namespace: flux-system, name: `+name+`},
  spec: {sourceRef: {kind: GitRepository, name: flux-system}, path: `+r.pick("./apps/prod", "apps/prod/")+`}}`, r.some(
		"spec.targetNamespace: team-a", "spec.namePrefix: flux-", "spec.nameSuffix: -a", "spec.components: [../parts/large]",
		"spec.images: ["+r.pick("{name: train, newTag: '7'}", "{name: train, newName: quay.io/train}", "{name: other, digest: 'sha256:"+strings.Repeat("a", 64)+"'}")+"]",
		`spec.patches: [{target: {kind: Job, name: ".*own"}, patch: "{apiVersion: batch/v1, kind: Job, metadata: {name: any}, spec: {completions: 8}}"},
  {target: {kind: Job}, patch: "- {op: add, path: /spec/activeDeadlineSeconds, value: '${LIMIT:=60}'}"}]`,
		"spec.postBuild.substitute: "+r.pick("{}", "{PODS: '5'}", "{MODE: fast, RANK: '0', EXTRA: '[a, b]'}"),
		"spec.postBuild.substituteFrom: [{kind: ConfigMap, name: settings}]")...)
}

// buildAsFlux makes the calls of source-controller and kustomize-controller, in a copy of the repository.
func (r *repository) buildAsFlux(fields, settings map[string]any) (objects []map[string]any) {
	artifact, kustomization := r.artifact(), unstructured.Unstructured{Object: fields}
	folder := filepath.Join(artifact, Get(fields, "spec.path").(string))
	_, err := kustomize.NewGenerator(artifact, kustomization).WriteFile(folder)
	NoError(r.t, err)
	built, err := kustomize.SecureBuild(artifact, folder, false)
	NoError(r.t, err)
	cluster := fake.NewClientBuilder().WithObjects(&unstructured.Unstructured{Object: settings}).Build()
	for _, resource := range built.Resources() {
		if Get(fields, "spec.postBuild") != nil {
			_, err = kustomize.SubstituteVariables(r.t.Context(), cluster, kustomization, resource) // which changes it in place
			NoError(r.t, err)
		}
		text, err := resource.MarshalJSON()
		NoError(r.t, err)
		objects = append(objects, Object(r.t, string(text)))
	}
	return objects
}

func (r *repository) artifact() string {
	artifact, err := filepath.EvalSymlinks(r.t.TempDir())
	NoError(r.t, err)
	NoError(r.t, os.CopyFS(artifact, os.DirFS(r.root)))
	domain := strings.Split(artifact, "/")
	patterns, err := sourceignore.LoadIgnorePatterns(artifact, domain)
	NoError(r.t, err)
	ignored := sourceignore.NewDefaultMatcher(patterns, domain)
	NoError(r.t, filepath.WalkDir(artifact, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && ignored.Match(strings.Split(path, "/"), false) {
			return os.Remove(path)
		}
		return err
	}))
	return artifact
}
