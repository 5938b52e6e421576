// Package certs supplies the webhook server's certificate: from files, from a CA
// of Gantry's own, or from cert-manager. Each is reloaded without a restart.
package certs

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/gantry-admission/gantry/internal/telemetry"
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

// Provider serves a certificate from one source. Put ConfigureTLS in the webhook
// server's TLSOpts, build the manager with that server, and then call SetupWithManager.
type Provider struct {
	opts    Options
	clients *x509.CertPool
	get     func(*tls.ClientHelloInfo) (*tls.Certificate, error)
}

// NewProvider checks the options. It needs no cluster.
func NewProvider(opts Options) (*Provider, error) {
	opts.Source = cmp.Or(opts.Source, Files)
	opts.Namespace = cmp.Or(opts.Namespace, defaultNamespace)
	if opts.Issuer != "" && opts.Source != CertManager {
		return nil, fmt.Errorf("an issuer needs the certificate source %s", CertManager)
	}
	if !slices.Contains([]Source{Files, SelfSigned, CertManager}, opts.Source) {
		return nil, fmt.Errorf("%q is not a certificate source; use %s, %s or %s", opts.Source, Files, SelfSigned, CertManager)
	}
	clients, err := readClientCAs(opts.ClientCAFile)
	if err != nil {
		return nil, err
	}
	return &Provider{opts: opts, clients: clients}, nil
}

// ConfigureTLS makes a server present the certificate.
func (p *Provider) ConfigureTLS(config *tls.Config) {
	config.MinVersion = tls.VersionTLS12
	config.GetCertificate = func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		if p.get == nil {
			return nil, errors.New("the certificate's provider was not set up with the manager")
		}
		return p.get(hello)
	}
	if p.clients != nil {
		config.ClientCAs = p.clients
		config.ClientAuth = tls.RequireAndVerifyClientCert
	}
}

// SetupWithManager keeps the certificate current while the manager runs, and adds a
// readiness check for it. Call it before the manager starts.
func (p *Provider) SetupWithManager(mgr manager.Manager) (err error) {
	if p.opts.Source == Files {
		p.get, err = setupFiles(mgr, p.opts.Dir)
	} else {
		p.get, err = setupManaged(mgr, p.opts)
	}
	return err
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
	telemetry.CertificateExpiry.Set(float64(served.Leaf.NotAfter.Unix()))
}
