package e2e

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func TestAnOutage(t *testing.T) {
	u := env.User(t)
	w, template := adaptive(t), Template(t, "metadata.name: outage")
	u.Applies(w).Has()
	u.Creates(template).Has()
	// The controller can store these unchecked, since its creates fail open.
	older := adaptive(t, "metadata.name: older", "$job.checkpoint.pvcName: undeclared")
	unreadable := map[string]map[string]any{}
	for name, text := range map[string]string{"damaged": "x", "future": `'{"version":2}'`} {
		unreadable[name] = adaptive(t, "metadata.name: "+name, "spec.overrides: ~", "$trainer.args: [base, efa]", record+": "+text)
	}

	t.Run("finalizers, labels, deletes and the controller work, and other writes fail closed", func(t *testing.T) {
		env.Outage(t)
		u.Patches(w, "metadata: {finalizers: [nvcre.nvidia.com/workflow-finalizer], labels: {a: b}}").OK()
		u.MustKubectl(Object(t, "{apiVersion: nvcre.nvidia.com/v1alpha1, kind: Workflow, metadata: {name: demo, finalizers: [example.com/applied]}}"),
			"apply", "--server-side", "-f", "-")
		for _, refused := range []*harness.Answer{u.Applies(w), u.Creates(adaptive(t, "metadata.name: new")), u.Creates(Engram(t))} {
			Equal(t, "it fails closed", true, apierrors.IsInternalError(refused.Err))
		}
		u.Deletes(w).OK()
		u.Patches(w, "metadata: {finalizers: null, annotations: {a: b}}").OK()
		Equal(t, "it is gone", true, apierrors.IsNotFound(u.Reads(w).Err))
		u.Deletes(template).OK()
		for _, object := range []map[string]any{older, unreadable["damaged"], unreadable["future"]} {
			u.As(harness.Controller).Creates(object).OK()
		}
	})

	t.Run("an object from before Gantry is annotate, and its old faults only warn", func(t *testing.T) {
		u.Applies(older).Has().Is("metadata.annotations", "null")
		u.Applies(Edit(t, older, "spec.orchestration.iterations: 2")).Has("workflow.resolved $job.checkpoint.pvcName (advisory)").
			Is("$trainer.args", "[base]").Is(platform, "aws")
		u.Applies(Edit(t, older, "$job.checkpoint.pvcName: another")).Has("workflow.resolved $job.checkpoint.pvcName")
	})

	t.Run("a record that cannot be read is named, and blocks no edit or delete", func(t *testing.T) {
		for name, text := range map[string]string{"damaged": "is damaged", "future": "from a newer Gantry"} {
			u.Applies(adaptive(t, "metadata.name: "+name)).Has("workflow.frozen "+record).Says(text, "kubectl replace")
			u.Patches(unreadable[name], "spec: {orchestration: {iterations: 2}}").Has()
		}
		u.MustKubectl(adaptive(t, "metadata.name: damaged"), "replace", "-f", "-")
		u.Applies(adaptive(t, "metadata.name: damaged")).Has()
		u.Deletes(unreadable["future"]).OK()
	})
}

func TestAFinalizerCanBeRemovedInATerminatingNamespaceWithTheRuntimeGone(t *testing.T) {
	u := env.User(t)
	runtime := u.Creates(Get(Workflow(t), "spec.dependencies[0]").(map[string]any)).OK().Object
	w := adaptive(t, "spec.dependencies: ~", "metadata.finalizers: [nvcre.nvidia.com/workflow-finalizer]")
	u.Creates(w).Has()
	u.Deletes(runtime).OK()
	u.MustKubectl(nil, "delete", "namespace", u.Namespace, "--wait=false")
	u.Deletes(w).Has()
	u.Patches(w, "metadata: {finalizers: null, annotations: {a: b}}").Has()
	Equal(t, "it is gone", true, apierrors.IsNotFound(u.Reads(w).Err))
}
