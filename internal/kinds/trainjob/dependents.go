package trainjob

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/workflow"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// A rule on pods is not for a runtime by itself, which a run may mend. But a run that is
// stored takes its next pods from whatever its runtime has become, with no further write to judge.

// RuntimeCluster is all that the checks of a runtime ask.
type RuntimeCluster interface {
	Cluster
	workflow.Viewer
	// Mentioning visits the stored objects of a judged kind that have a text among their values. The namespace is "" for all.
	Mentioning(ctx context.Context, kind, namespace, text string, visit func(object map[string]any) error) error
}

var errBroken = errors.New("a run would break a rule")

// checkDependents reports the first stored run that would break a rule with this runtime, and does not with the one before.
func checkDependents(cluster RuntimeCluster) engine.CheckFunc[map[string]any] {
	return func(ctx context.Context, review *engine.Review, _ map[string]any) error {
		isAudit := review.Old == nil && review.IsStored()
		for _, kind := range []string{trainer.JobKind.Kind, nvcre.WorkflowKind.Kind} {
			if isAudit || !review.GuardsPodsOf(kind) {
				continue
			}
			err := cluster.Mentioning(ctx, kind, review.Namespace, review.Name(), func(stored map[string]any) error {
				return judgeDependent(ctx, review, cluster, stored)
			})
			switch {
			case errors.Is(err, errBroken):
				return nil
			case err != nil && !errors.Is(err, answer.ErrNotChecked): // files are each judged with their runtime anyway
				review.Unfinished = append(review.Unfinished, finding.New(finding.PreflightUnverified, specPath,
					"could not check the policy's rules on each %s that names it: %s; try again", kind, answer.Trouble(err)))
			}
		}
		return nil
	}
}

func judgeDependent(ctx context.Context, review *engine.Review, cluster RuntimeCluster, stored map[string]any) error {
	dependent := engine.Request{Object: stored}
	if dependent.HasEnded("Complete", "Succeeded", "Failed") {
		return nil
	}
	denialsWith := func(runtime map[string]any) ([]finding.Finding, error) {
		on := withRuntime{RuntimeCluster: cluster, kind: review.Kind(), name: review.Name(), runtime: runtime}
		views := view(on)
		if dependent.Kind() == nvcre.WorkflowKind.Kind {
			views = workflow.Views(on)
		}
		return review.JudgeDependent(ctx, stored, views)
	}
	denials, err := denialsWith(review.Object)
	if len(denials) == 0 || err != nil {
		return err
	}
	before, err := denialsWith(review.Old)
	if err != nil {
		return err
	}
	return reportNew(review, dependent, denials, before)
}

func reportNew(review *engine.Review, dependent engine.Request, denials, before []finding.Finding) (err error) {
	// A ClusterTrainingRuntime's Events are in the namespace default, where a run of another is not to be named.
	which := "a " + dependent.Kind() + " that names it"
	if review.Namespace != "" {
		which = "the " + dependent.Kind() + " " + finding.Quote(dependent.Name())
	}
	for _, f := range denials {
		if slices.ContainsFunc(before, func(old finding.Finding) bool { return old.Rule == f.Rule }) {
			continue
		}
		moved := finding.New(f.Rule, specPath.Child("template"), "%s would be refused with this runtime: %s", which, f.Message)
		if f.Rule == finding.PreflightUnverified {
			review.Unfinished = append(review.Unfinished, moved)
		} else {
			review.Written = append(review.Written, moved)
		}
		err = errBroken
	}
	return err
}

// withRuntime is a cluster in which one runtime is another, or is unknown if that is nil.
type withRuntime struct {
	RuntimeCluster
	kind, name string
	runtime    map[string]any
}

func (c withRuntime) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (map[string]any, error) {
	switch {
	case kind != schema.GroupKind{Group: trainer.Group, Kind: c.kind} || name != c.name:
		return c.RuntimeCluster.Get(ctx, kind, namespace, name)
	case c.runtime == nil:
		return nil, answer.ErrNotChecked
	}
	return c.runtime, nil
}
