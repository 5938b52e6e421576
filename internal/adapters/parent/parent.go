// Package parent has what the checks of WorkloadRuns and Certifications share. The controller
// makes Workflows of both, and the spec of neither can be edited once it is stored.
package parent

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/adapters/workflow"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/internal/upstream"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// SchemaRules has the rule for what the CRDs of both kinds refuse.
var SchemaRules = crd.Rules{crd.OtherFields: finding.RunSpec}

// Rules are those of the two kinds' own checks.
var Rules = rule.Set{
	{
		ID: finding.RunSpec, Default: finding.Deny,
		Finds: "A WorkloadRun or a Certification has a fault for which its controller fails it",
	},
	{
		ID: finding.RunCatalog, Default: finding.Warn,
		Finds: "It disagrees with what is known of NVIDIA's catalog or hardware defaults, which change weekly",
	},
}

// The places that both kinds have.
var (
	SpecPath   = field.NewPath("spec")
	TargetPath = SpecPath.Child("target")
	NamePath   = field.NewPath("metadata", "name")
)

// Parent is a WorkloadRun or a Certification, and its nodes.
type Parent struct {
	Kind, Namespace, Name string
	// Written is its spec.
	Written map[string]any
	// Nodes is nil until they are found, and where the target cannot be read.
	Nodes *hardware.Fleet
}

// Of returns the object of a request.
func Of(req workload.Request) *Parent {
	return &Parent{Kind: req.Kind(), Namespace: req.Namespace, Name: req.Name(), Written: fieldpath.At[map[string]any](req.Object, "spec")}
}

// Read decodes a request's spec into a typed view. It returns nil if there is nothing to judge.
func Read(req workload.Request, spec any) (_ *Parent, found []finding.Finding) {
	if req.Object == nil || req.HasEnded("Succeeded", "Failed") {
		return nil, nil
	}
	p := Of(req)
	if req.Old != nil && !req.SameSpec() {
		found = Refuse(SpecPath, "cannot be changed once the %s is stored; give it a new name, or delete the old one first", p.Kind)
	}
	if err := untyped.Convert(p.Written, spec); err != nil {
		return nil, append(found, finding.Unverified(SpecPath, "could not check the %s: %v", p.Kind, err).AsUnfinished(image.Restrictions...))
	}
	return p, found
}

// FindNodes discovers them as the Workflow controller does, within the limits of a Workflow's target.
func (p *Parent) FindNodes(ctx context.Context, on cluster.View) (_ []finding.Finding, err error) {
	w, found := resolve.Parse(map[string]any{"spec": map[string]any{"orchestration": map[string]any{"target": p.Written["target"]}}}, nil)
	if w == nil {
		return AtOwnTarget(found), nil
	}
	p.Nodes, err = on.Fleet(ctx, w.Target(), "", true)
	return nil, err
}

// Prepare decodes the spec and finds the nodes, for the views of a policy's own rules.
func (p *Parent) Prepare(ctx context.Context, on cluster.View, spec any) error {
	if err := untyped.Convert(p.Written, spec); err != nil {
		return err
	}
	_, err := p.FindNodes(ctx, on)
	return err
}

// AtOwnTarget moves findings from a Workflow's target to the parent's.
func AtOwnTarget(found []finding.Finding) (moved []finding.Finding) {
	for _, f := range found {
		f.Path = strings.Replace(f.Path, "spec.orchestration.target", TargetPath.String(), 1)
		moved = append(moved, f)
	}
	return moved
}

func (p *Parent) hasNodes() bool { return p.Nodes != nil && len(p.Nodes.Nodes) > 0 }

// HasRealNodes reports whether the nodes' labels and resources say anything.
func (p *Parent) HasRealNodes() bool { return p.hasNodes() && !p.Nodes.MadeUp }

// KnowsHardware reports whether the platform and the architecture are those of one cluster.
func (p *Parent) KnowsHardware() bool { return p.Nodes.KnowsHardware() }

// Facts returns those of the nodes, which are empty without any.
func (p *Parent) Facts() fleet.Facts {
	if !p.hasNodes() {
		return fleet.Facts{}
	}
	return p.Nodes.Facts
}

// GPUsPerNode returns the number that is given, or else the default for the nodes.
func (p *Parent) GPUsPerNode(given *int32) int64 {
	if given != nil {
		return int64(*given)
	}
	return upstream.Known().HardwareOf(p.Facts()).GPUs
}

// Eligible returns the nodes that get a job of some GPUs for each node, and those that are short of them.
func (p *Parent) Eligible(gpus int64) (eligible, leftOut []*corev1.Node) {
	if !p.HasRealNodes() {
		return nil, nil
	}
	return workflow.WithGPUs(p.Nodes.Majority, gpus)
}

// Hardware names the nodes' kind, as in "aws h100".
func (p *Parent) Hardware() string {
	return p.Facts().Platform + " " + finding.Printable(p.Facts().Architecture)
}

// Catalog returns a finding that rests on the facts of one release.
func Catalog(path *field.Path, format string, args ...any) finding.Finding {
	return AsCatalog(finding.New(finding.RunCatalog, path, format, args...))
}

// AsCatalog makes it one.
func AsCatalog(f finding.Finding) finding.Finding {
	f.Rule, f.Certainty = finding.RunCatalog, finding.Never
	return f.WithNote("as of Cluster Readiness Engine %s", upstream.Known().Release)
}
