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
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/internal/run/preflight"
)

const family = "trainer"

// RuntimeKind returns how both kinds of runtime are judged. A TrainJob can mend much in one, so few faults are certain.
func RuntimeKind() engine.Kind {
	checks := []engine.Check[map[string]any]{
		{Run: checkRuntimeImages, Reports: image.Rules},
		{Run: engine.Pure(run.CheckRuntimeAlone), Reports: preflight.Rules},
	}
	validate := func(ctx context.Context, review *engine.Review) error {
		if isJudgedElsewhere(review.Request) {
			return nil
		}
		return engine.RunChecks(ctx, review, review.Object, checks)
	}
	return engine.Kind{Family: family, Rules: engine.RulesOf(checks), Validate: validate}
}

func checkRuntimeImages(_ context.Context, review *engine.Review, runtime map[string]any) error {
	review.Add(image.Check(image.Find(runtime["spec"], specPath, ""), review.Policy.Registries)...)
	return nil
}

// isJudgedElsewhere reports a delete, a dry-run of pre-flight, and in the audit what a Workflow has made.
// An update is judged whoever owns the object, since anyone can write an owner.
func isJudgedElsewhere(req engine.Request) bool {
	owners := (&unstructured.Unstructured{Object: req.Object}).GetOwnerReferences()
	isWorkflows := slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool { return strings.HasPrefix(owner.APIVersion, nvcre.Group+"/") })
	return req.Object == nil || req.DryRun && req.FieldManager == preflight.FieldManager || isWorkflows && req.Old == nil && req.IsStored()
}
