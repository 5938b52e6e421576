package certs

// cert-controller makes and checks the certificates. Its own loop is not used:
// that waits for files which only a kubelet would write, and replaces the CA in
// the bundles with no overlap.

import (
	"bytes"
	"context"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	day          = 24 * time.Hour
	caLifetime   = 10 * 365 * day
	leafLifetime = 365 * day
	renewBefore  = 90 * day
	clockSkew    = time.Hour
	// overlap is how long a replaced CA stays in the bundles, for replicas that lag.
	overlap = 10 * time.Minute

	caCertKey, caKeyKey = "ca.crt", "ca.key"
)

// selfSigned needs no leader: replicas that write at once conflict, and the loser takes the winner's.
type selfSigned struct {
	client  client.Writer
	rotator *rotator.CertRotator
	log     logr.Logger

	soundVersion string // of the Secret, as of soundAt
	soundAt      time.Time
}

func newSelfSigned(c client.Writer, dnsName string, log logr.Logger) *selfSigned {
	return &selfSigned{client: c, log: log, rotator: &rotator.CertRotator{
		CAName: "gantry-ca", CAOrganization: "gantry", DNSName: dnsName,
		ExtKeyUsages: &[]x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}}
}

func (k *selfSigned) keep(ctx context.Context, s state) error {
	if s.secret.ResourceVersion == "" || s.secret.ResourceVersion != k.soundVersion || time.Since(k.soundAt) > time.Minute {
		if renewed, err := k.renew(ctx, s.secret); renewed || err != nil {
			return ignoreRace(err) // the watch brings the new Secret
		}
		k.soundVersion, k.soundAt = s.secret.ResourceVersion, time.Now()
	}
	ca := parseCertificates(s.secret.Data[caCertKey])[0]
	var errs []error
	for _, c := range s.bundles {
		if c.trust(ca, s.servedFor > overlap) {
			errs = append(errs, ignoreRace(k.client.Update(ctx, c.object)))
		}
	}
	return errors.Join(errs...)
}

// renew writes a new certificate, and a new CA too, where one is missing, broken or near its end.
func (k *selfSigned) renew(ctx context.Context, secret *corev1.Secret) (renewed bool, err error) {
	now := time.Now()
	ca := readCA(secret, now.Add(renewBefore))
	if ca != nil {
		valid, _ := rotator.ValidCert(ca.CertPEM, secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey], k.rotator.DNSName, k.rotator.ExtKeyUsages, now.Add(renewBefore))
		if valid {
			return false, nil
		}
	} else {
		ca, err = k.rotator.CreateCACert(now.Add(-clockSkew), now.Add(caLifetime))
	}
	if err != nil {
		return false, fmt.Errorf("making a CA: %w", err)
	}
	certPEM, keyPEM, err := k.rotator.CreateCertPEM(ca, now.Add(-clockSkew), now.Add(leafLifetime))
	if err != nil {
		return false, fmt.Errorf("making a certificate: %w", err)
	}
	newCA := !bytes.Equal(secret.Data[caCertKey], ca.CertPEM)
	secret.Data = map[string][]byte{caCertKey: ca.CertPEM, caKeyKey: ca.KeyPEM, corev1.TLSCertKey: certPEM, corev1.TLSPrivateKeyKey: keyPEM}
	if secret.ResourceVersion == "" {
		err = k.client.Create(ctx, secret)
	} else {
		err = k.client.Update(ctx, secret)
	}
	if err == nil {
		k.log.Info("Issued a serving certificate", "newCA", newCA)
	}
	return true, err
}

// readCA returns nil unless the Secret has a CA that can sign and lasts until the given time.
func readCA(secret *corev1.Secret, until time.Time) *rotator.KeyPairArtifacts {
	certPEM, keyPEM := secret.Data[caCertKey], secret.Data[caKeyKey]
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return nil
	}
	key, isRSA := pair.PrivateKey.(*rsa.PrivateKey)
	if !isRSA || !pair.Leaf.IsCA || pair.Leaf.NotAfter.Before(until) {
		return nil
	}
	return &rotator.KeyPairArtifacts{Cert: pair.Leaf, Key: key, CertPEM: certPEM, KeyPEM: keyPEM}
}

// trust adds a CA to each bundle. With prune it drops the older ones, but never
// a newer one, which this replica may not have seen in the Secret yet.
func (c configuration) trust(ca *x509.Certificate, prune bool) (changed bool) {
	for _, bundle := range c.bundles {
		trusted := slices.DeleteFunc(parseCertificates(*bundle), func(other *x509.Certificate) bool {
			return prune && other.NotBefore.Before(ca.NotBefore)
		})
		if !slices.ContainsFunc(trusted, ca.Equal) {
			trusted = append(trusted, ca)
		}
		if encoded := encodeCertificates(trusted); !bytes.Equal(encoded, *bundle) {
			*bundle, changed = encoded, true
		}
	}
	return changed
}

func ignoreRace(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
