package template

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/types"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/catalog"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var upgradeRules = rule.Set{
	{
		ID: finding.CatalogBreaksInstances, Default: finding.DenyOrdered, NamesOtherNamespaces: true,
		Finds: "Live instances would fail against the updated template",
	},
}

var deleteRules = rule.Set{
	{
		ID: finding.CatalogInUse, Default: finding.Deny, NamesOtherNamespaces: true,
		Finds: "A template is deleted while instances use it",
	},
}

// InstanceLister names those of a template's instances that are not being deleted.
type InstanceLister interface {
	InstanceNames(ctx context.Context, templateKind, name string) ([]types.NamespacedName, error)
}

// InstanceVisitor reads those of a template's instances that are not being deleted.
type InstanceVisitor interface {
	Instances(ctx context.Context, templateKind, name string, visit func(*catalog.Instance)) error
}

func checkUnused(cluster InstanceLister) engine.CheckFunc[subject] {
	return func(ctx context.Context, review *engine.Review, s subject) error {
		names, err := cluster.InstanceNames(ctx, review.Kind(), s.name)
		users := make([]*catalog.Instance, len(names))
		for i, name := range names {
			metadata := map[string]any{"namespace": name.Namespace, "name": name.Name}
			users[i] = catalog.NewInstance(map[string]any{"metadata": metadata, "spec": map[string]any{}})
		}
		review.Add(catalog.CheckDelete(users)...)
		couldDeny := len(users) == 0 && review.WouldDeny(finding.CatalogInUse)
		noteUnread(ctx, review, err, len(users), couldDeny)
		return nil
	}
}

func checkUpgrade(cluster InstanceVisitor) engine.CheckFunc[subject] {
	return func(ctx context.Context, review *engine.Review, s subject) error {
		upgrade := catalog.NewUpgrade(s.old, s.next)
		if upgrade == nil {
			return nil
		}
		checked := 0
		err := cluster.Instances(ctx, review.Kind(), s.name, func(i *catalog.Instance) {
			upgrade.Try(i)
			checked++
		})
		review.Add(upgrade.Findings()...)
		couldDeny := !upgrade.AnnouncesBreak() && review.WouldDeny(finding.CatalogBreaksInstances)
		noteUnread(ctx, review, err, checked, couldDeny)
		return nil
	}
}

// noteUnread says how far a look at a template's instances got, if it did not end. Whoever
// chooses the timeout or the instances can use up the time, so that is no reason to pass.
func noteUnread(ctx context.Context, review *engine.Review, err error, checked int, couldDeny bool) {
	switch {
	case err == nil:
	case errors.Is(err, answer.ErrNotChecked):
		review.NotChecked = append(review.NotChecked, "the template's instances in the cluster")
	case ctx.Err() != nil && couldDeny:
		review.Unfinished = append(review.Unfinished, finding.New(finding.PreflightUnverified, specPath,
			"could check only %d of the template's instances in time; try again with a longer request timeout, or none. An update whose version announces a break need not wait for them",
			checked))
	default:
		review.Add(finding.New(finding.PreflightUnverified, specPath, "could check only %d of the template's instances: %v; `gantry audit` checks them all",
			checked, err))
	}
}
