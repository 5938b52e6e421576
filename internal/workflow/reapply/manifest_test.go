package reapply

import (
	"encoding/json"
	"fmt"
	"strconv"
	"testing"

	"github.com/gantry-admission/gantry/internal/object/crd"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

const (
	lastAppliedPath = "metadata.annotations[kubectl.kubernetes.io/last-applied-configuration]"
	recordPath      = "metadata.annotations[" + AnnotationRecord + "]"
	anOverride      = "[{when: {}, orchestration: {iterations: 3}}]"
	runtimeRefClaim = "f:jobTemplate: {f:spec: {f:workload: {f:trainJob: {f:runtimeRef: {}}}}}"
)

// storedInline returns a Workflow whose override has set its iterations, with edits.
func storedInline(t T, edits ...string) map[string]any {
	stored := Workflow(t, "spec.orchestration.iterations: 3", recordPath+": a record", "metadata.annotations[nvcrectl.nvidia.com/detected-platform]: aws")
	return Edit(t, stored, edits...)
}

// lastAppliedOf returns the edit that gives kubectl's copy of a manifest.
func lastAppliedOf(t T, edits ...string) string {
	encoded, err := json.Marshal(Workflow(t, edits...))
	NoError(t, err)
	return lastAppliedPath + ": " + strconv.Quote(string(encoded))
}

func claiming(manager, operation, spec string) string {
	return fmt.Sprintf("metadata.managedFields: [{manager: %s, operation: %s, fieldsV1: {f:spec: {%s}}}]", manager, operation, spec)
}

func TestTheManifestOfAnUpdate(t *testing.T) {
	type recovered struct {
		Whole, LostNulls      bool
		Overrides, Iterations any
	}
	overrides := Value(t, anOverride)
	withNull := "[{when: {}, " + Trainer("{numProcPerNode: null}") + "}]"
	for name, c := range map[string]struct {
		edits []string
		want  *recovered
	}{
		"a label carries none":                   {edits: []string{"metadata.labels.a: b"}},
		"overrides that are patched in are none": {edits: []string{"spec.overrides: " + anOverride}},
		"removing only the record is no replace": {edits: []string{recordPath + ": ~"}},
		"applying only a label carries none":     {edits: []string{claiming("applier", "Apply", "")}},
		"a claim left from an earlier apply":     {edits: []string{claiming("applier", "Apply", runtimeRefClaim+", f:overrides: {}")}},
		"a manifest from kubectl get is an edit": {edits: []string{lastAppliedOf(t, recordPath+": a record")}},
		"a replace is the whole request": {
			edits: []string{"metadata.annotations: ~", "spec.overrides: " + anOverride},
			want:  &recovered{Whole: true, Overrides: overrides, Iterations: int64(3)},
		},
		"a server-side apply is what its manager claims": {
			edits: []string{"spec.overrides: " + anOverride, claiming("applier", "Apply", runtimeRefClaim+", f:overrides: {}")},
			want:  &recovered{Overrides: overrides},
		},
		"a server-side apply that drops the overrides": {
			edits: []string{claiming("applier", "Apply", runtimeRefClaim+", f:orchestration: {f:iterations: {}}")},
			want:  &recovered{Iterations: int64(3)},
		},
		"a client-side apply is kubectl's copy": {
			edits: []string{lastAppliedOf(t, "spec.orchestration.iterations: 2")},
			want:  &recovered{Iterations: int64(2)},
		},
		"kubectl's copy has the nulls that it strips": {
			edits: []string{lastAppliedOf(t, "spec.overrides: "+withNull), "spec.overrides: [{when: {}, " + Trainer("{}") + "}]"},
			want:  &recovered{LostNulls: true, Overrides: Value(t, withNull), Iterations: int64(1)},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got *recovered
			write := Request{Workflow: storedInline(t, c.edits...), Old: storedInline(t), Manager: "applier"}
			if m := write.Manifest(crd.Workflow()); m != nil {
				got = &recovered{Whole: m.Whole, LostNulls: m.LostNulls, Overrides: m.Overrides, Iterations: Get(m.spec, "orchestration.iterations")}
			}
			Equal(t, "the manifest", c.want, got)
		})
	}
}

func TestAppliersThatNeedTheSpecAsWritten(t *testing.T) {
	const fromHelm = "metadata.annotations[meta.helm.sh/release-name]: demo"
	type kind struct{ AsWritten, ClientSideHelm bool }
	for name, c := range map[string]struct {
		manager string
		edits   []string
		want    kind
	}{
		"kubectl":                        {manager: "kubectl"},
		"Terraform":                      {manager: "Terraform", want: kind{AsWritten: true}},
		"Helm 3":                         {manager: "helm", edits: []string{fromHelm}, want: kind{AsWritten: true, ClientSideHelm: true}},
		"Helm 4, server-side":            {manager: "helm", edits: []string{fromHelm, claiming("helm", "Apply", runtimeRefClaim)}, want: kind{AsWritten: true}},
		"kubectl edit of a Helm release": {manager: "kubectl-edit", edits: []string{fromHelm}, want: kind{AsWritten: true}},
	} {
		t.Run(name, func(t *testing.T) {
			write := Request{Workflow: Workflow(t, c.edits...), Manager: c.manager}
			Equal(t, "the applier", c.want, kind{AsWritten: write.NeedsSpecAsWritten(), ClientSideHelm: write.ByClientSideHelm()})
		})
	}
}
