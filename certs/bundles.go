package certs

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// configuration is a webhook configuration, with the CA bundle of each of its webhooks.
type configuration struct {
	kind    string
	object  client.Object // nil if it does not exist
	bundles []*[]byte
}

// bundles is what the API server trusts.
type bundles []configuration

func readBundles(ctx context.Context, reader client.Reader) (bundles, error) {
	mutating := &admissionregistrationv1.MutatingWebhookConfiguration{}
	validating := &admissionregistrationv1.ValidatingWebhookConfiguration{}
	all := bundles{{kind: "MutatingWebhookConfiguration", object: mutating}, {kind: "ValidatingWebhookConfiguration", object: validating}}
	for i, c := range all {
		if err := reader.Get(ctx, client.ObjectKey{Name: installName}, c.object); apierrors.IsNotFound(err) {
			all[i].object = nil
		} else if err != nil {
			return nil, fmt.Errorf("reading the %s: %w", c.kind, err)
		}
	}
	for i := range mutating.Webhooks {
		all[0].bundles = append(all[0].bundles, &mutating.Webhooks[i].ClientConfig.CABundle)
	}
	for i := range validating.Webhooks {
		all[1].bundles = append(all[1].bundles, &validating.Webhooks[i].ClientConfig.CABundle)
	}
	return all, nil
}

// verify says why the API server would not accept a certificate.
func (all bundles) verify(served *tls.Certificate, dnsName string) error {
	if served == nil {
		return errNoCertificate
	}
	intermediates := x509.NewCertPool()
	for _, der := range served.Certificate[1:] {
		if certificate, err := x509.ParseCertificate(der); err == nil {
			intermediates.AddCert(certificate)
		}
	}
	verified := map[string]bool{}
	for _, c := range all {
		if c.object == nil {
			return fmt.Errorf("the %s %s does not exist", c.kind, installName)
		}
		for _, bundle := range c.bundles {
			if verified[string(*bundle)] {
				continue
			}
			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM(*bundle)
			if _, err := served.Leaf.Verify(x509.VerifyOptions{DNSName: dnsName, Roots: roots, Intermediates: intermediates}); err != nil {
				return fmt.Errorf("the caBundle of the %s %s does not trust the certificate: %w", c.kind, installName, err)
			}
			verified[string(*bundle)] = true
		}
	}
	return nil
}

func parseCertificates(bundle []byte) (certificates []*x509.Certificate) {
	for block, rest := pem.Decode(bundle); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			certificates = append(certificates, certificate)
		}
	}
	return certificates
}

func encodeCertificates(certificates []*x509.Certificate) (bundle []byte) {
	for _, certificate := range certificates {
		bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})...)
	}
	return bundle
}
