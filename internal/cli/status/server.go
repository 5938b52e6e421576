package status

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	reports "github.com/openreports/reports-api/apis/openreports.io/v1alpha1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/client-go/util/cert"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// expiresSoon is when a certificate should long have been renewed.
const expiresSoon = 7 * 24 * time.Hour

func (in *Install) lookAtReplicas(ctx context.Context) {
	const part = "replicas"
	if !in.read(ctx, part, "Deployment", in.own(installName), &in.deployment) {
		return
	}
	status := in.deployment.Status
	wanted := ptr.Deref(in.deployment.Spec.Replicas, 1)
	switch {
	case status.ObservedGeneration == 0 && status.Replicas == 0:
		in.say(part, Unknown, "no controller has acted on the Deployment in %s", in.Namespace)
	case status.ReadyReplicas < max(1, wanted):
		in.say(part, Wrong, "%d of %d are ready; see `kubectl logs --namespace %s deployment/gantry`", status.ReadyReplicas, wanted, in.Namespace)
	default:
		in.say(part, OK, "%d of %d are ready in %s, with %s", status.ReadyReplicas, wanted, in.Namespace, in.deployment.Spec.Template.Spec.Containers[0].Image)
	}
}

func (in *Install) hasFlag(flag string) bool {
	return slices.ContainsFunc(in.deployment.Spec.Template.Spec.Containers, func(c corev1.Container) bool {
		return slices.Contains(c.Args, flag) || slices.Contains(c.Args, flag+"=true")
	})
}

// servingSecret is the one that the chart mounts, or else the one that Gantry or cert-manager keeps.
func (in *Install) servingSecret() string {
	for _, volume := range in.deployment.Spec.Template.Spec.Volumes {
		if volume.Name == "serving" && volume.Secret != nil {
			return volume.Secret.SecretName
		}
	}
	return "gantry-serving-cert"
}

func (in *Install) lookAtCertificate(ctx context.Context) {
	const part = "certificate"
	var secret corev1.Secret
	if err := in.Cluster.Client().Get(ctx, in.own(in.servingSecret()), &secret); err != nil {
		in.say(part, Unknown, "%v", err) // it may be a file from elsewhere
		return
	}
	chain, err := cert.ParseCertsPEM(secret.Data[corev1.TLSCertKey])
	if err != nil {
		in.say(part, Wrong, "the Secret %s has no certificate; the server's log says why", secret.Name)
		return
	}
	ends := chain[0].NotAfter.Format(time.DateOnly)
	switch left := time.Until(chain[0].NotAfter); {
	case left < 0:
		in.say(part, Wrong, "expired on %s; renew the Secret %s", ends, secret.Name)
	case left < min(expiresSoon, chain[0].NotAfter.Sub(chain[0].NotBefore)/4):
		in.say(part, Wrong, "expires in %s; renew the Secret %s", duration.HumanDuration(left), secret.Name)
	default:
		in.say(part, OK, "expires on %s, in %s", ends, duration.HumanDuration(left))
	}
}

func (in *Install) lookAtPolicy(context.Context) {
	const part = "policy"
	p, source, err := in.Policy()
	if err != nil {
		firstFault, _, _ := strings.Cut(err.Error(), "\n")
		in.say(part, Wrong, "%s; the last good policy stays in force until you mend it", firstFault)
		return
	}
	lapsed := 0
	for _, exception := range p.Exceptions {
		if exception.HasLapsed(time.Now()) {
			lapsed++
		}
	}
	own := slices.DeleteFunc(slices.Clone(p.Rules()), func(r rule.Rule) bool { return p.CustomRule(r.ID) == nil })
	in.say(part, OK, "%s (custom rules: %d, exceptions: %d, lapsed: %d); `gantry rules` lists the actions", source, len(own), len(p.Exceptions), lapsed)
	in.sayWhereEnforced(p)
}

func (in *Install) sayWhereEnforced(p *policy.Policy) {
	const part, advice = "enforcement", "`gantry refusals` shows whom it would refuse"
	switch {
	case in.hasFlag("--observe"):
		in.say(part, Off, "the server runs with --observe, and denies nothing; %s", advice)
	case len(p.Enforced()) == 0:
		in.say(part, Off, "the policy's enforce lists no namespace, so Gantry denies nothing; %s", advice)
	case !p.Enforces(metav1.NamespaceAll):
		in.say(part, OK, "Gantry denies in %s, and observes elsewhere; %s", finding.List(p.Enforced()), advice)
	}
}

func (in *Install) lookAtAudit(ctx context.Context) {
	const part = "audit"
	if in.deployment.Name != "" && !in.hasFlag("--audit") {
		in.say(part, Off, "the server runs without --audit")
		return
	}
	var namespaced reports.ReportList
	var ofTemplates reports.ClusterReportList
	own := client.MatchingLabels{"app.kubernetes.io/managed-by": installName}
	err := cmp.Or(in.Cluster.Client().List(ctx, &namespaced, own), in.Cluster.Client().List(ctx, &ofTemplates, own))
	switch {
	case meta.IsNoMatchError(err):
		in.say(part, Off, "it waits for the CRDs of openreports.io")
	case err != nil:
		in.say(part, Unknown, "%v", err)
	case in.leaseHasLapsed(ctx):
		in.say(part, Wrong, "no replica has renewed the lease %s; the server's log says why", installName)
	default:
		in.say(part, OK, "stored objects with findings: %d; `kubectl get reports,clusterreports -A` lists them", len(namespaced.Items)+len(ofTemplates.Items))
	}
}

// leaseHasLapsed allows for an election, and for a clock that is a little off.
func (in *Install) leaseHasLapsed(ctx context.Context) bool {
	var lease coordinationv1.Lease
	err := in.Cluster.Client().Get(ctx, in.own(installName), &lease)
	return err == nil && lease.Spec.RenewTime != nil && time.Since(lease.Spec.RenewTime.Time) > 2*time.Minute
}
