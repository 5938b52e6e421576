package trainjob

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/internal/run/preflight"
)

const family = "trainer"

// RuntimeKind returns how both kinds of runtime are judged. A TrainJob can mend much in one, so few faults are certain.
func RuntimeKind(cluster RuntimeCluster) engine.Kind {
	checks := []engine.Check[map[string]any]{
		{Run: checkRuntimeImages, Reports: image.Rules},
		{Run: engine.Pure(run.CheckRuntimeAlone), Reports: preflight.Rules},
		{Run: checkDependents(cluster)},
	}
	validate := func(ctx context.Context, review *engine.Review) error {
		return engine.RunChecks(ctx, review, review.Object, checks)
	}
	return engine.Kind{Family: family, Rules: engine.RulesOf(checks), Validate: validate, JudgedElsewhere: isJudgedElsewhere}.AsWritten(runtimeImages)
}

func runtimeImages(runtime map[string]any) []image.Use {
	return image.Find(runtime["spec"], specPath, "")
}

func checkRuntimeImages(ctx context.Context, review *engine.Review, runtime map[string]any) error {
	review.CheckImagesOn(ctx, runtimeImages(runtime), image.Nodes{})
	return nil
}

// isJudgedElsewhere reports a delete, a dry-run of pre-flight, a write by the Workflow controller, and in the audit
// what that has made. An update is judged whoever owns the object, since anyone can write an owner.
func isJudgedElsewhere(req engine.Request, p *policy.Policy) bool {
	owners := (&unstructured.Unstructured{Object: req.Object}).GetOwnerReferences()
	isWorkflows := slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool { return strings.HasPrefix(owner.APIVersion, nvcre.Group+"/") })
	isPreflight := req.DryRun && req.FieldManager == preflight.FieldManager
	return req.Object == nil || isPreflight || p.IsController(req.User) || isWorkflows && req.Old == nil && req.IsStored()
}
