package status

// Which checks are off, for want of a CRD or a permission.

import (
	"context"
	"errors"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
)

// consulted are other projects' kinds, and the check that needs each.
var consulted = []struct {
	kind schema.GroupKind
	// versions, if set, are the only ones that Gantry reads.
	versions []string
	check    string
}{
	{kind: schema.GroupKind{Group: "jobset.x-k8s.io", Kind: "JobSet"}, check: "JobSet's own validation"},
	{kind: schema.GroupKind{Group: "kueue.x-k8s.io", Kind: "LocalQueue"}, check: "Kueue's queues"},
	{kind: schema.GroupKind{Group: "scheduling.run.ai", Kind: "Queue"}, check: "KAI's queues"},
	{kind: schema.GroupKind{Group: "resource.k8s.io", Kind: "ResourceSlice"}, versions: []string{"v1", "v1beta2", "v1beta1"}, check: "DRA devices"},
	{kind: schema.GroupKind{Group: "topology.node.k8s.io", Kind: "NodeResourceTopology"}, versions: []string{"v1alpha2"}, check: "NUMA alignment"},
}

func (in *Install) lookAtKinds(ctx context.Context) {
	var judged, absent, unsent, idle []string
	for _, kind := range adapters.All {
		switch {
		case in.Cluster.Serves(ctx, kind.GroupVersionKind) != nil:
			absent = append(absent, kind.Kind)
		case in.validating.Name != "" && !in.isSentToGantry(kind):
			unsent = append(unsent, kind.Kind)
		default:
			judged = append(judged, kind.Kind)
		}
	}
	for _, c := range consulted {
		isServed := func(version string) bool { return in.Cluster.Serves(ctx, c.kind.WithVersion(version)) == nil }
		if !isServed("") || c.versions != nil && !slices.ContainsFunc(c.versions, isServed) {
			idle = append(idle, c.check)
		}
	}
	in.sayEach("kinds", OK, "judged: ", judged)
	in.sayEach("kinds", Off, "sent by no webhook: ", unsent)
	in.sayEach("kinds", Off, "with no CRD: ", absent)
	in.sayEach("checks", Off, "no CRD is installed for: ", idle)
}

func (in *Install) sayEach(part string, state State, lead string, names []string) {
	if names != nil {
		in.say(part, state, "%s%s", lead, strings.Join(names, ", "))
	}
}

func (in *Install) isSentToGantry(kind adapters.Kind) bool {
	plural, _ := meta.UnsafeGuessKindToResource(kind.GroupVersionKind)
	return slices.ContainsFunc(in.validating.Webhooks, func(webhook admissionv1.ValidatingWebhook) bool {
		return slices.ContainsFunc(webhook.Rules, func(rule admissionv1.RuleWithOperations) bool {
			return slices.Contains(rule.Resources, plural.Resource)
		})
	})
}

// rights are those of Gantry's account that something stands or falls with.
var rights = []struct {
	verb, group, resource, usedFor string
	// without is Off for one that an operator may well withhold.
	without State
}{
	{verb: "list", resource: "nodes", usedFor: "all facts about nodes", without: Wrong},
	{verb: "watch", resource: "nodes", usedFor: "all facts about nodes", without: Wrong},
	{verb: "watch", group: "catalog.bubustack.io", resource: "engramtemplates", usedFor: "the catalog", without: Wrong},
	{verb: "create", group: "trainer.kubeflow.org", resource: "trainjobs", usedFor: "the dry-run of a run", without: Wrong},
	{verb: "create", group: "jobset.x-k8s.io", resource: "jobsets", usedFor: "the dry-run of its JobSet", without: Off},
	{verb: "create", resource: "pods", usedFor: "the dry-run of its pods", without: Off},
	{verb: "watch", resource: "pods", usedFor: "what is in use now", without: Off},
	{verb: "list", resource: "resourcequotas", usedFor: "quotas", without: Off},
	{verb: "get", group: "kueue.x-k8s.io", resource: "clusterqueues", usedFor: "Kueue's queues", without: Off},
	{verb: "get", resource: "configmaps", usedFor: "references to ConfigMaps", without: Off},
	{verb: "get", resource: "secrets", usedFor: "references to Secrets", without: Off},
	{verb: "create", group: "authorization.k8s.io", resource: "subjectaccessreviews", usedFor: "the controller's permissions", without: Off},
	{verb: "create", resource: "events", usedFor: "Events of denials", without: Off},
}

func (in *Install) lookAtPermissions(ctx context.Context) {
	const part = "permissions"
	granted := 0
	for _, right := range rights {
		allowed, err := in.Cluster.Allows(ctx, in.account(), authorizationv1.ResourceAttributes{Verb: right.verb, Group: right.group, Resource: right.resource})
		switch {
		case errors.Is(err, answer.ErrNotChecked):
			in.say(part, Unknown, "you may not create SubjectAccessReviews")
			return
		case err != nil:
			in.say(part, Unknown, "%v", err)
			return
		case allowed:
			granted++
		default:
			in.say(part, right.without, "%s, since Gantry may not %s %s", right.usedFor, right.verb, right.resource)
		}
	}
	in.say(part, OK, "%d of %d are granted", granted, len(rights))
}
