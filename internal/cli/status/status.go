// Package status tells whether an install of Gantry works, from what the API server knows of it.
package status

import (
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/policy"
)

// installName is that of the Deployment, the account, the lease and both webhook configurations.
const installName = "gantry"

// State is how a part stands. Only Wrong needs someone to act.
type State string

// The states.
const (
	OK      State = "ok"
	Off     State = "off"
	Unknown State = "unknown"
	Wrong   State = "wrong"
)

// Part is one line of a report.
type Part struct {
	Name   string `json:"name"`
	State  State  `json:"state"`
	Detail string `json:"detail"`
}

// Report is the state of an install.
type Report struct {
	Healthy bool     `json:"healthy"`
	Parts   []Part   `json:"parts"`
	Denials []Denial `json:"denials"`
}

// Install is one to look at.
type Install struct {
	Cluster   *cluster.Live
	Config    *rest.Config
	Namespace string
	// Policy returns the one that the cluster has, and where it is from.
	Policy func() (*policy.Policy, string, error)

	parts []Part
	// These are empty where they could not be read.
	deployment appsv1.Deployment
	validating admissionv1.ValidatingWebhookConfiguration
}

// Look changes nothing. What the user may not read is Unknown.
func (in *Install) Look(ctx context.Context) Report {
	for _, look := range []func(context.Context){
		in.lookAtReplicas, in.lookAtWebhooks, in.lookAtAnswers, in.lookAtGuard, in.lookAtCertificate,
		in.lookAtPolicy, in.lookAtKinds, in.lookAtUnjudged, in.lookAtPools, in.lookAtPermissions, in.lookAtAudit,
	} {
		look(ctx)
	}
	denials := in.latestDenials(ctx)
	return Report{Parts: in.parts, Denials: denials, Healthy: !slices.ContainsFunc(in.parts, func(p Part) bool { return p.State == Wrong })}
}

func (in *Install) say(name string, state State, format string, args ...any) {
	in.parts = append(in.parts, Part{Name: name, State: state, Detail: fmt.Sprintf(format, args...)})
}

// read says so for a part if one of the install's objects is missing, or cannot be read.
func (in *Install) read(ctx context.Context, part, kind string, key client.ObjectKey, into client.Object) bool {
	err := in.Cluster.Client().Get(ctx, key, into)
	switch {
	case apierrors.IsNotFound(err):
		in.say(part, Wrong, "the %s %s does not exist; apply the install", kind, key.Name)
	case err != nil:
		in.say(part, Unknown, "%v", err)
	}
	return err == nil
}

func (in *Install) own(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: in.Namespace, Name: name}
}

func (in *Install) account() string { return serviceaccount.MakeUsername(in.Namespace, installName) }
