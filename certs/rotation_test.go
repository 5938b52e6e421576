package certs

import (
	"bytes"
	"context"
	"crypto/x509"
	"maps"
	"testing"
	"time"

	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	"github.com/go-logr/logr"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

// These test the decisions. test/operations rotates real servers under load.

const testDNSName = "gantry.test.svc"

// discard is a client whose writes all succeed.
type discard struct{ client.Writer }

func (discard) Create(context.Context, client.Object, ...client.CreateOption) error { return nil }

// issued returns the Secret that the self-signed source makes of one with the given data.
func issued(t T, data map[string][]byte) (_ *corev1.Secret, renewed bool) {
	secret := &corev1.Secret{Data: maps.Clone(data)}
	renewed, err := newSelfSigned(discard{}, testDNSName, logr.Discard()).renew(context.Background(), secret)
	NoError(t, err)
	return secret, renewed
}

func trusting(secrets ...*corev1.Secret) bundles {
	var bundle []byte
	for _, secret := range secrets {
		bundle = append(bundle, secret.Data[caCertKey]...)
	}
	return bundles{{kind: "Configuration", object: &admissionregistrationv1.ValidatingWebhookConfiguration{}, bundles: []*[]byte{&bundle}}}
}

func TestWhatIsRenewed(t *testing.T) {
	sound, _ := issued(t, nil)
	type outcome struct{ Renewed, NewCA bool }
	for name, c := range map[string]struct {
		remove string
		want   outcome
	}{
		"a sound Secret is left alone":     {},
		"a lost certificate keeps the CA":  {remove: corev1.TLSCertKey, want: outcome{Renewed: true}},
		"a CA without its key is replaced": {remove: caKeyKey, want: outcome{Renewed: true, NewCA: true}},
	} {
		t.Run(name, func(t *testing.T) {
			data := maps.Clone(sound.Data)
			delete(data, c.remove)
			secret, renewed := issued(t, data)
			Equal(t, "the outcome", c.want, outcome{Renewed: renewed, NewCA: !bytes.Equal(secret.Data[caCertKey], sound.Data[caCertKey])})
		})
	}
	Equal(t, "a CA near its end is kept", false, readCA(sound, time.Now().Add(caLifetime+day)) != nil)
}

func TestANewCertificateIsServedOnceItIsTrusted(t *testing.T) {
	old, _ := issued(t, nil)
	next, _ := issued(t, nil)
	for name, c := range map[string]struct {
		bundles    bundles
		trustedFor time.Duration
		want       *corev1.Secret
	}{
		"not before the bundles have its CA":    {bundles: trusting(old), trustedFor: settleTime, want: old},
		"not in the moment after":               {bundles: trusting(old, next), want: old},
		"once every API server has seen them":   {bundles: trusting(old, next), trustedFor: settleTime, want: next},
		"at once if the old one is not trusted": {bundles: trusting(next), want: next},
	} {
		t.Run(name, func(t *testing.T) {
			m := &managed{log: logr.Discard(), dnsName: testDNSName}
			m.adopt(state{secret: old, bundles: trusting(old)})
			if c.trustedFor > 0 {
				m.trustedSince = time.Now().Add(-c.trustedFor)
			}
			m.adopt(state{secret: next, bundles: c.bundles})
			Equal(t, "the served certificate", c.want.Data[corev1.TLSCertKey], m.servedPEM)
		})
	}
}

func TestOnlyOlderCAsArePruned(t *testing.T) {
	since := func(name string, age time.Duration) *x509.Certificate {
		start := time.Now().Add(-age)
		ca, err := newSelfSigned(nil, name, logr.Discard()).rotator.CreateCACert(start, start.Add(caLifetime))
		NoError(t, err)
		return ca.Cert
	}
	older, current, newer := since("older", 3*day), since("current", 2*day), since("newer", day)
	for prune, want := range map[bool][]*x509.Certificate{false: {older, newer, current}, true: {newer, current}} {
		bundle := encodeCertificates([]*x509.Certificate{older, newer})
		c := configuration{bundles: []*[]byte{&bundle}}
		Equal(t, "the first pass changes it", true, c.trust(current, prune))
		Equal(t, "the bundle", encodeCertificates(want), bundle)
		Equal(t, "the second pass changes it", false, c.trust(current, prune))
	}
}

func TestIssuerNames(t *testing.T) {
	for text, want := range map[string]*cmmeta.IssuerReference{
		"ours":                       {Name: "ours", Kind: "Issuer"},
		"ClusterIssuer/ours":         {Name: "ours", Kind: "ClusterIssuer"},
		"PCAIssuer.example.com/ours": {Name: "ours", Kind: "PCAIssuer", Group: "example.com"},
		"Secret/ours":                nil,
		"Issuer/":                    nil,
	} {
		got, err := parseIssuer(text)
		Equal(t, text, want, got)
		Equal(t, text+" is refused", want == nil, err != nil)
	}
}
