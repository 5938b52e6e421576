package operations

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// startWith runs the server, with its audit, on a control plane of its own that has only some of the stand-in CRDs.
func startWith(t *testing.T, has func(*apiextensionsv1.CustomResourceDefinition) bool) *harness.Env {
	crds := slices.DeleteFunc(harness.StandIns(), func(crd *apiextensionsv1.CustomResourceDefinition) bool { return !has(crd) })
	e, err := harness.Start(harness.WithCRDs(crds, filepath.Join(harness.ReportCRDs(), "*.yaml")), "default")
	t.Cleanup(func() { NoError(t, e.Close()) })
	NoError(t, err)
	e.Launch(t, service(e), "--cert-source=self-signed", "--audit").Ready(t)
	return e
}

func TestTrainJobsAreJudgedOnceSwitchedOnWhereThereIsNoNVIDIACRD(t *testing.T) {
	e := startWith(t, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return crd.Spec.Group == "trainer.kubeflow.org"
	})
	u := e.User(t)
	const gpus = "spec.trainer.resourcesPerNode.limits[nvidia.com/gpu]: "
	tooLarge := TrainJob(t, gpus+"9")
	u.Creates(Runtime(t)).Has()
	u.Creates(tooLarge).Has()

	NoError(t, e.Install(context.Background(), "trainer", servicePort(t, e)))
	Edit(t, tooLarge, "metadata.name: second")
	harness.Eventually(t, "the API server calls Gantry", func() bool { return u.Tries(tooLarge).Err != nil })
	u.Tries(tooLarge).Has("fit.gpus spec.trainer.resourcesPerNode.limits.nvidia.com/gpu")
	u.Tries(TrainJob(t, "metadata.name: sound", gpus+"8")).Has()

	harness.Eventually(t, "the audit reports the one that came before", func() bool {
		report := u.Reads(Object(t, "{apiVersion: openreports.io/v1alpha1, kind: Report, metadata: {name: gantry-trainjob-demo}}"))
		return Get(report.Object, "results[0].rule") == "fit.gpus"
	})
}

func TestARunWhoseDependencyIsNotServed(t *testing.T) {
	e := startWith(t, func(crd *apiextensionsv1.CustomResourceDefinition) bool { return crd.Spec.Group == "nvcre.nvidia.com" })
	u := e.User(t)
	on := func(pool string) string {
		return fmt.Sprintf("spec.target.nodeSelector[%s]: %s", sandbox.LabelPool, pool)
	}
	harness.Eventually(t, "the API server calls Gantry", func() bool { return len(u.Tries(Certification(t, on("aws"))).Warnings) > 0 })
	u.Tries(Certification(t, on("aws"))).Has("run.catalog spec.categories (advisory)").Says("install Kubeflow Trainer")
	u.Tries(WorkloadRun(t, on("aws"))).Has("preflight.kind-missing spec").Says("TrainingRuntime")

	trainer := slices.DeleteFunc(harness.StandIns(), func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return crd.Spec.Group != "trainer.kubeflow.org"
	})
	_, err := envtest.InstallCRDs(e.Config, envtest.CRDInstallOptions{CRDs: trainer})
	NoError(t, err)
	harness.Eventually(t, "Gantry has seen Trainer", func() bool { return u.Tries(WorkloadRun(t, on("aws"))).Err == nil })
	u.Tries(Certification(t, on("gcp"))).Has("run.catalog spec.categories[0] (advisory)").Says("ComputeDomain")
	u.Tries(WorkloadRun(t, on("gcp"))).OK().Says("does not serve ComputeDomain")
}
