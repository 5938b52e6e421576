package parent

import (
	"context"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// What the controller needs of the cluster may still come, so all of these only warn.

// Needs is what a parent needs of its cluster, beside nodes.
type Needs struct {
	// Workflows are those that the controller will create.
	Workflows []Child
	// Dependencies are the resources that it will create for them.
	Dependencies []schema.GroupResource
	References   []workload.Reference
	// DefaultStorage, if set, is the place of a claim that names no class, and whose pods are not predicted.
	DefaultStorage *field.Path
}

// Child is the name of a Workflow, and the place that leads to it.
type Child struct {
	Name string
	Path *field.Path
}

// AddPullSecrets adds those of a list.
func (n *Needs) AddPullSecrets(secrets []corev1.LocalObjectReference, path *field.Path) {
	for i, secret := range secrets {
		n.References = append(n.References, workload.NewReference(schema.GroupKind{Kind: "Secret"}, secret.Name, path.Index(i).Child("name")))
	}
}

// AddStorageClass adds the class of a claim.
func (n *Needs) AddStorageClass(name string, path *field.Path) {
	n.References = append(n.References, workload.NewReference(workload.StorageClassKind, name, path))
}

// ExpandNeeds asks the cluster for each.
func (p *Parent) ExpandNeeds(ctx context.Context, on cluster.View, settings workload.Settings, needs Needs) workload.Expansion {
	var report workload.Report
	for _, child := range needs.Workflows {
		p.checkNameIsFree(ctx, &report, on, child)
	}
	if needs.DefaultStorage != nil {
		checkDefaultClass(ctx, &report, on, needs.DefaultStorage)
	}
	if account := settings.Controller; account != "" {
		p.checkPermissions(ctx, &report, on, account, needs.Dependencies)
	}
	// The references are looked up as those of a workload with no pods.
	references := &workload.Workload{Namespace: p.Namespace, References: needs.References}
	return workload.Expansion{Findings: workload.MergeGaps(report.Findings), Workloads: []*workload.Workload{references}}
}

// checkNameIsFree spares a Workflow that the controller would wait for, or has made itself.
func (p *Parent) checkNameIsFree(ctx context.Context, report *workload.Report, on cluster.View, child Child) {
	fields, err := on.Get(ctx, nvcre.WorkflowKind.GroupKind(), p.Namespace, child.Name)
	if err != nil {
		report.Add(workload.Unanswered("whether the name of its Workflow is free", child.Path, err)...)
		return
	}
	existing := unstructured.Unstructured{Object: fields}
	isOwn := slices.ContainsFunc(existing.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.Kind == p.Kind && owner.Name == p.Name })
	if !isOwn && existing.GetDeletionTimestamp() == nil {
		report.Add(finding.New(finding.PreflightCollision, child.Path,
			"the controller needs the name %s for a Workflow, and fails because another has it; rename the %s, or delete that Workflow",
			finding.Quote(child.Name), p.Kind))
	}
}

func checkDefaultClass(ctx context.Context, report *workload.Report, on cluster.View, path *field.Path) {
	classes, err := on.List(ctx, workload.StorageClassKind, "")
	switch {
	case workload.DefaultStorageClass(classes) != nil:
	case err != nil:
		report.Add(workload.Unanswered("the default StorageClass", path, err)...)
	case len(classes) == 0:
		report.Add(finding.New(finding.PreflightReference, path,
			"is not set, and the cluster has no StorageClass for the checkpoint's claim; create one that offers ReadWriteMany"))
	default:
		report.Add(finding.New(finding.PreflightReference, path,
			"is not set, and the cluster has no default StorageClass; name one of %s that offers ReadWriteMany", finding.List(untyped.Names(classes))))
	}
}

// checkPermissions matters where the controller is installed with rights in some namespaces only.
func (p *Parent) checkPermissions(ctx context.Context, report *workload.Report, on cluster.View, account string, dependencies []schema.GroupResource) {
	const what = "the controller's permissions"
	everywhere, err := on.Allows(ctx, account, authorizationv1.ResourceAttributes{Verb: "create", Group: trainer.Group, Resource: "trainjobs"})
	isInstalled := false // under that account
	if err == nil && !everywhere {
		isInstalled, err = on.Allows(ctx, account, authorizationv1.ResourceAttributes{Verb: "list", Resource: "nodes"})
	}
	path := field.NewPath("metadata", "namespace")
	report.Add(workload.Unanswered(what, path, err)...)
	if !isInstalled {
		return
	}
	for _, action := range p.actions(dependencies) {
		allowed, err := on.Allows(ctx, account, action)
		if err != nil {
			report.Add(workload.Unanswered(what, path, err)...)
			return
		}
		if !allowed {
			resource := strings.TrimSuffix(action.Resource+"/"+action.Subresource, "/")
			report.Add(finding.New(finding.PreflightAdmission, path, "the controller may not %s %s in this namespace, and fails the %s after 10 minutes; add the namespace to those of its install",
				action.Verb, resource, p.Kind).AsUnknown())
			return
		}
	}
}

func (p *Parent) actions(dependencies []schema.GroupResource) (actions []authorizationv1.ResourceAttributes) {
	need := func(resource schema.GroupResource, subresource string, verbs ...string) {
		for _, verb := range verbs {
			actions = append(actions, authorizationv1.ResourceAttributes{
				Namespace: p.Namespace, Verb: verb, Group: resource.Group, Resource: resource.Resource, Subresource: subresource,
			})
		}
	}
	need(schema.GroupResource{Group: trainer.Group, Resource: "trainjobs"}, "", "create", "delete")
	need(schema.GroupResource{Resource: "configmaps"}, "", "get", "create", "update")
	need(schema.GroupResource{Resource: "pods"}, "log", "get")
	for _, resource := range append(dependencies, schema.GroupResource{Group: trainer.Group, Resource: "trainingruntimes"}) {
		need(resource, "", "get", "create", "update", "delete")
	}
	return actions
}
