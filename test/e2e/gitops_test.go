package e2e

import (
	"context"
	"testing"

	"github.com/fluxcd/pkg/ssa"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// sync is one pass of Flux's own applier, with force on. It returns what it did to each object.
func sync(u *harness.User, manifests ...map[string]any) (actions []string, err error) {
	var objects []*unstructured.Unstructured
	for _, manifest := range manifests {
		objects = append(objects, u.Own(manifest))
	}
	options := ssa.DefaultApplyOptions()
	options.Force = true
	applier := ssa.NewResourceManager(u.As(harness.Flux).Client, nil, ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"})
	changes, err := applier.ApplyAllStaged(context.Background(), objects, options)
	if err != nil {
		return nil, err
	}
	for _, change := range changes.Entries {
		actions = append(actions, change.Action.String())
	}
	return actions, nil
}

func mustSync(t *testing.T, u *harness.User, want string, manifests ...map[string]any) {
	t.Helper()
	actions, err := sync(u, manifests...)
	NoError(t, err)
	for _, action := range actions {
		Equal(t, "what Flux did", want, action)
	}
	Equal(t, "objects", len(manifests), len(actions))
}

func TestFluxSettlesInBothModes(t *testing.T) {
	for name, args := range map[string]string{"annotate": "[base]", "inline": "[base, efa]"} {
		t.Run(name, func(t *testing.T) {
			u := env.User(t)
			w := adaptive(t, mode+": "+name)
			mustSync(t, u, "created", w)
			before := dryRuns(t)
			mustSync(t, u, "unchanged", w)
			Equal(t, "dry-runs", before, dryRuns(t))

			Edit(t, w, "spec.overrides[0].orchestration.iterations: 2")
			mustSync(t, u, "configured", w)
			mustSync(t, u, "unchanged", w)
			u.Reads(w).Is("$trainer.args", args)
		})
	}
}

func TestFluxConvergesOnObjectsOfOneStage(t *testing.T) {
	u := env.User(t)
	w := Workflow(t, harness.On("aws"))
	runtime := Get(w, "spec.dependencies[0]").(map[string]any)
	Edit(t, w, "spec.dependencies: ~")
	template, engram := Template(t, "metadata.name: staged"), Engram(t, "spec.templateRef.name: staged")

	u.Tries(w).Has("preflight.runtime-missing $trainJob.runtimeRef.name")
	mustSync(t, u, "created", w, runtime, engram, template)
	mustSync(t, u, "unchanged", w, runtime, engram, template)
}

func TestFluxWithForceDeletesNothingBecauseOfGantry(t *testing.T) {
	u := env.User(t)
	manifests := func(edits ...string) []map[string]any {
		return []map[string]any{Edit(t, adaptive(t, mode+": inline"), edits...), adaptive(t, append(edits, "metadata.name: kept")...)}
	}
	mustSync(t, u, "created", manifests()...)
	uids := func() (all []any) {
		for _, w := range manifests() {
			all = append(all, Get(u.Reads(w).OK().Object, "metadata.uid"))
		}
		return all
	}
	before := uids()
	for _, edit := range []string{
		"$trainer.image: other:1",
		"spec.overrides[0].jobTemplate: {spec: {stallMultiplier: 0}}",
		"spec.dependencies[1]: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {field is immutable: a}}",
		"spec.overrides[0].when.expression: immutable field",
	} {
		for _, w := range manifests(edit) {
			if _, err := sync(u, w); err == nil {
				t.Errorf("%s was admitted", edit)
			}
		}
	}
	env.Outage(t)
	if _, err := sync(u, manifests()[0]); err == nil {
		t.Error("an inline Workflow was applied without Gantry")
	}
	mustSync(t, u, "unchanged", manifests()[1])
	Equal(t, "UIDs", before, uids())
}

// subset reports where stored lacks or changes a field of the manifest, which is Argo CD's default diff.
func subset(t *testing.T, path string, manifest, stored any) {
	switch manifest := manifest.(type) {
	case map[string]any:
		fields, _ := stored.(map[string]any)
		for key, value := range manifest {
			subset(t, path+"."+key, value, fields[key])
		}
	case []any:
		items, _ := stored.([]any)
		Equal(t, path+" length", len(manifest), len(items))
		if len(manifest) == len(items) {
			for i := range manifest {
				subset(t, path+"[]", manifest[i], items[i])
			}
		}
	default:
		Equal(t, path, manifest, stored)
	}
}
