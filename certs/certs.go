// Package certs supplies the webhook server's certificate: from files, from a CA
// of Gantry's own, or from cert-manager. Each is reloaded without a restart.
package certs

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/gantry-admission/gantry/internal/metrics"
)

// Source is where the certificate comes from.
type Source string

// The sources.
const (
	// Files serves tls.crt and tls.key of a directory.
	Files Source = "files"
	// SelfSigned keeps a CA and a certificate in a Secret, and the CA in the webhook configurations.
	SelfSigned Source = "self-signed"
	// CertManager keeps a Certificate, and serves the Secret that cert-manager makes of it.
	CertManager Source = "cert-manager"
)

// The names of the install's objects.
const (
	// installName is that of the Service and of both webhook configurations.
	installName      = "gantry"
	secretName       = "gantry-serving-cert"
	defaultNamespace = "gantry-system"
)

// Options configures the certificate.
type Options struct {
	// Source is Files if empty.
	Source Source
	// Dir is the directory of the Files source.
	Dir string
	// Namespace holds the Service and the Secret. It is gantry-system if empty.
	Namespace string
	// Issuer signs for the CertManager source, as "name" or "Kind/name". If it is
	// empty, Gantry keeps a CA issuer of its own.
	Issuer string
	// ClientCAFile, if set, admits only clients with a certificate from these CAs.
	ClientCAFile string
}

// Setup adds the source to a manager, with a readiness check for the managed
// ones. Put the function that it returns in the webhook server's TLSOpts.
func Setup(mgr manager.Manager, opts Options) (func(*tls.Config), error) {
	opts.Namespace = cmp.Or(opts.Namespace, defaultNamespace)
	if opts.Issuer != "" && opts.Source != CertManager {
		return nil, fmt.Errorf("an issuer needs the certificate source %s", CertManager)
	}
	clients, err := readClientCAs(opts.ClientCAFile)
	if err != nil {
		return nil, err
	}
	var get func(*tls.ClientHelloInfo) (*tls.Certificate, error)
	switch opts.Source {
	case Files, "":
		get, err = setupFiles(mgr, opts.Dir)
	case SelfSigned, CertManager:
		get, err = setupManaged(mgr, opts)
	default:
		err = fmt.Errorf("%q is not a certificate source; use %s, %s or %s", opts.Source, Files, SelfSigned, CertManager)
	}
	if err != nil {
		return nil, err
	}
	return func(config *tls.Config) {
		config.GetCertificate, config.MinVersion = get, tls.VersionTLS12
		if clients != nil {
			config.ClientCAs, config.ClientAuth = clients, tls.RequireAndVerifyClientCert
		}
	}, nil
}

func readClientCAs(name string) (*x509.CertPool, error) {
	if name == "" {
		return nil, nil
	}
	bundle, err := os.ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("reading the client CAs: %w", err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(bundle) {
		return nil, fmt.Errorf("%s holds no PEM certificate", name)
	}
	return pool, nil
}

func recordExpiry(served tls.Certificate) {
	metrics.CertificateExpiry.Set(float64(served.Leaf.NotAfter.Unix()))
}
