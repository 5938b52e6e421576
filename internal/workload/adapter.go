package workload

import (
	"context"
	"slices"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Adapter is all that Gantry knows of one kind.
type Adapter interface {
	// Expand returns what there is to judge of a request's object. An error means that
	// it could not tell all of that. What it returns is judged all the same.
	Expand(ctx context.Context, on cluster.View, req Request) (Expansion, error)
}

// Expansion is what an adapter makes of an object.
type Expansion struct {
	// Findings are the faults that the adapter has found by itself.
	Findings []finding.Finding
	// Images are judged by the image guards. Pulls are images that no workload stands for, with their nodes.
	Images []image.Use
	Pulls  []image.Pull
	// Parts are the expansions of the adapters that it has called.
	Parts     []Expansion
	Workloads []*Workload
	// Then, if set, is given all that was found of the rest. What it returns is judged in the place of that.
	Then func(ctx context.Context, found []finding.Finding) (Expansion, error)
	// Resolved, if set, is the object that the findings' ResolvedPath leads into.
	Resolved map[string]any
}

// Found returns the expansion that has only some findings.
func Found(findings ...finding.Finding) Expansion { return Expansion{Findings: findings} }

// Translated returns the expansion with its findings put in the terms of the object that it was made from.
func (e Expansion) Translated(translate func([]finding.Finding) []finding.Finding) Expansion {
	then := func(_ context.Context, found []finding.Finding) (Expansion, error) {
		return Found(translate(found)...), nil
	}
	return Expansion{Parts: []Expansion{e}, Then: then, Resolved: e.Resolved}
}

// AsLatent returns the expansion of something that the object could become, but is not today.
func (e Expansion) AsLatent() Expansion {
	return e.Translated(func(found []finding.Finding) []finding.Finding {
		for i := range found {
			found[i].Latent = !found[i].Gap.IsSkipped()
		}
		return found
	})
}

// AllWorkloads returns its own and those of its parts.
func (e Expansion) AllWorkloads() []*Workload {
	all := slices.Clone(e.Workloads)
	for _, part := range e.Parts {
		all = append(all, part.AllWorkloads()...)
	}
	return all
}

// AllImages returns its own and those of its parts.
func (e Expansion) AllImages() []image.Use {
	all := slices.Clone(e.Images)
	for _, part := range e.Parts {
		all = append(all, part.AllImages()...)
	}
	return all
}

// IsPastLimit reports findings after which nothing more is checked.
func IsPastLimit(found []finding.Finding) bool {
	return slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Rule == finding.RequestLimit })
}
