package callers

import (
	"crypto/rand"
	"net/url"
	"path"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Flux and Argo CD put back every field that a manifest sets, and an earlier release has to be served
// at the manifest's path while it is replaced. So a webhook of the install stays as it is written.
// Gantry adds a private copy of it with a secret path, and in the same write a match condition that
// switches the original off. No manifest has either, so no tool finds drift.

// PrivatePrefix starts the name of a copy, which goes on with that of its original.
const PrivatePrefix = "private."

var switchedOff = admissionv1.MatchCondition{Name: "replaced-by-its-private-copy", Expression: "false"}

// webhook points into an entry of either kind of configuration.
type webhook struct {
	name       *string
	client     *admissionv1.WebhookClientConfig
	conditions *[]admissionv1.MatchCondition
}

func mutating(w *admissionv1.MutatingWebhook) webhook {
	return webhook{name: &w.Name, client: &w.ClientConfig, conditions: &w.MatchConditions}
}

func validating(w *admissionv1.ValidatingWebhook) webhook {
	return webhook{name: &w.Name, client: &w.ClientConfig, conditions: &w.MatchConditions}
}

func webhooksOf(configuration client.Object) (all []webhook) {
	switch c := configuration.(type) {
	case *admissionv1.MutatingWebhookConfiguration:
		for i := range c.Webhooks {
			all = append(all, mutating(&c.Webhooks[i]))
		}
	case *admissionv1.ValidatingWebhookConfiguration:
		for i := range c.Webhooks {
			all = append(all, validating(&c.Webhooks[i]))
		}
	}
	return all
}

func (w webhook) isPrivate() bool { return strings.HasPrefix(*w.name, PrivatePrefix) }

func (w webhook) path() string {
	if w.client.Service != nil {
		return ptr.Deref(w.client.Service.Path, "/")
	}
	address, err := url.Parse(ptr.Deref(w.client.URL, ""))
	if err != nil {
		return "" // the API server stores no such URL
	}
	return address.Path
}

// withSecret points a webhook below its path.
func (w webhook) withSecret(secret string) {
	if w.client.Service != nil {
		w.client.Service.Path = new(path.Join(w.path(), secret))
	} else {
		w.client.URL = new(strings.TrimSuffix(*w.client.URL, "/") + "/" + secret)
	}
}

// split returns the documented part of a path, and the secret that follows it or "".
func split(called string) (documented, secret string) {
	first, secret, _ := strings.Cut(strings.TrimPrefix(called, "/"), "/")
	return "/" + first, secret
}

// calledPaths returns those at which the API server calls.
func calledPaths(configuration client.Object) (paths []string) {
	for _, w := range webhooksOf(configuration) {
		if !slices.Contains(*w.conditions, switchedOff) {
			paths = append(paths, w.path())
		}
	}
	return paths
}

// CallsOpenly reports a configuration that has the API server call a path with no secret.
func CallsOpenly(configuration client.Object) bool {
	return slices.ContainsFunc(calledPaths(configuration), func(called string) bool {
		_, secret := split(called)
		return secret == ""
	})
}

func newSecret() string { return strings.ToLower(rand.Text()) }

// secretOf returns "" for a configuration that has none.
func secretOf(configuration client.Object) string {
	for _, w := range webhooksOf(configuration) {
		if _, secret := split(w.path()); w.isPrivate() {
			return secret
		}
	}
	return ""
}

// withSecret returns a configuration with a private copy of each webhook. With no secret it is as it was installed.
func withSecret(stored client.Object, secret string) client.Object {
	wanted := stored.DeepCopyObject().(client.Object)
	switch c := wanted.(type) {
	case *admissionv1.MutatingWebhookConfiguration:
		c.Webhooks = withCopies(c.Webhooks, secret, mutating, (*admissionv1.MutatingWebhook).DeepCopy)
	case *admissionv1.ValidatingWebhookConfiguration:
		c.Webhooks = withCopies(c.Webhooks, secret, validating, (*admissionv1.ValidatingWebhook).DeepCopy)
	}
	return wanted
}

func withCopies[T any](entries []T, secret string, fieldsOf func(*T) webhook, deepCopy func(*T) *T) []T {
	var originals, copies []T
	for _, entry := range entries {
		original := fieldsOf(&entry)
		if original.isPrivate() {
			continue
		}
		*original.conditions = slices.DeleteFunc(*original.conditions, func(c admissionv1.MatchCondition) bool { return c.Name == switchedOff.Name })
		if secret != "" {
			copied := deepCopy(&entry)
			*fieldsOf(copied).name = PrivatePrefix + *original.name
			fieldsOf(copied).withSecret(secret)
			copies = append(copies, *copied)
			*original.conditions = append(*original.conditions, switchedOff)
		}
		originals = append(originals, entry)
	}
	return append(originals, copies...)
}
