package bobrapet

import (
	"context"
	"errors"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/catalog"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func checkUnused(ctx context.Context, on cluster.Catalog, req workload.Request) []finding.Finding {
	names, err := on.InstanceNames(ctx, req.Kind(), req.Name())
	users := make([]*catalog.Instance, len(names))
	for i, name := range names {
		metadata := map[string]any{"namespace": name.Namespace, "name": name.Name}
		users[i] = catalog.NewInstance(map[string]any{"metadata": metadata, "spec": map[string]any{}})
	}
	var couldStillBreak []finding.Rule
	if len(users) == 0 {
		couldStillBreak = append(couldStillBreak, finding.CatalogInUse)
	}
	return append(catalog.CheckDelete(users), unreadInstances(ctx, err, len(users), couldStillBreak)...)
}

// checkUpgrade takes nil for an update that can break no instance.
func checkUpgrade(ctx context.Context, on cluster.Catalog, req workload.Request, upgrade *catalog.Upgrade) []finding.Finding {
	if upgrade == nil {
		return nil
	}
	checked := 0
	err := on.Instances(ctx, req.Kind(), req.Name(), func(instance *catalog.Instance) {
		upgrade.Try(instance)
		checked++
	})
	var couldStillBreak []finding.Rule
	if !upgrade.AnnouncesBreak() {
		couldStillBreak = append(couldStillBreak, finding.CatalogBreaksInstances)
	}
	return append(upgrade.Findings(), unreadInstances(ctx, err, checked, couldStillBreak)...)
}

// unreadInstances says how far a look at a template's instances got, if it did not end. Whoever
// chooses the timeout or the instances can use up the time, so that is no reason to pass.
func unreadInstances(ctx context.Context, err error, checked int, couldStillBreak []finding.Rule) []finding.Finding {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, answer.ErrNotChecked):
		return []finding.Finding{finding.NotChecked("the template's instances in the cluster")}
	case ctx.Err() != nil && len(couldStillBreak) > 0:
		return []finding.Finding{finding.Unverified(specPath,
			"could check only %d of the template's instances in time; try again with a longer request timeout, or none. An update whose version announces a break need not wait for them",
			checked).AsUnfinished(couldStillBreak...)}
	}
	return []finding.Finding{finding.Unverified(specPath, "could check only %d of the template's instances: %v; `gantry audit` checks them all", checked, err)}
}
