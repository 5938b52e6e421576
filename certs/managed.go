package certs

// Every replica watches the Secret and the webhook configurations. It moves to a
// new certificate only when the API server has had time to trust it, so that a
// rotation fails no request.

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

const (
	// syncInterval is cheap: a pass reads only the watches.
	syncInterval = 500 * time.Millisecond
	// settleTime is for every API server to see a new bundle.
	settleTime  = 3 * time.Second
	callTimeout = 10 * time.Second
)

// keeper is what differs between the managed sources.
type keeper interface {
	// keep works towards a sound Secret and sound bundles. The Secret may not exist yet.
	keep(ctx context.Context, state state) error
}

// state is one pass's view of the cluster.
type state struct {
	secret  *corev1.Secret
	bundles bundles
	// servedFor is how long this replica has served the Secret's certificate.
	servedFor time.Duration
}

type managed struct {
	log     logr.Logger
	watches cache.Cache
	keeper  keeper
	secret  client.ObjectKey
	dnsName string

	served   atomic.Pointer[tls.Certificate]
	notReady atomic.Pointer[error]

	servedPEM    []byte
	servedSince  time.Time
	trustedSince time.Time // of the Secret's certificate, while it waits to be served
	lastProblem  string
}

func setupManaged(mgr manager.Manager, opts Options) (func(*tls.ClientHelloInfo) (*tls.Certificate, error), error) {
	named := func(name string) fields.Selector { return fields.OneTermEqualSelector("metadata.name", name) }
	watches, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient: mgr.GetHTTPClient(),
		Mapper:     mgr.GetRESTMapper(),
		ByObject: map[client.Object]cache.ByObject{
			&corev1.Secret{}: {Namespaces: map[string]cache.Config{opts.Namespace: {}}, Field: named(secretName)},
			&admissionregistrationv1.MutatingWebhookConfiguration{}:   {Field: named(installName)},
			&admissionregistrationv1.ValidatingWebhookConfiguration{}: {Field: named(installName)},
		},
	})
	if err != nil {
		return nil, fmt.Errorf("watching the certificate's Secret: %w", err)
	}
	m := &managed{
		log:     mgr.GetLogger().WithName("certs"),
		watches: watches,
		secret:  client.ObjectKey{Namespace: opts.Namespace, Name: secretName},
		dnsName: installName + "." + opts.Namespace + ".svc",
	}
	if opts.Source == SelfSigned {
		m.keeper = newSelfSigned(mgr.GetClient(), m.dnsName, m.log)
	} else {
		m.keeper, err = newCertManager(mgr, opts, m.dnsName)
	}
	if err != nil {
		return nil, err
	}
	return m.get, errors.Join(mgr.Add(m), mgr.AddReadyzCheck("certificate", m.ready))
}

var errNoCertificate = errors.New("there is no serving certificate yet")

func (m *managed) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if served := m.served.Load(); served != nil {
		return served, nil
	}
	return nil, errNoCertificate
}

func (m *managed) ready(*http.Request) error {
	if why := m.notReady.Load(); why != nil {
		return *why
	}
	return errNoCertificate
}

func (*managed) NeedLeaderElection() bool { return false }

func (m *managed) Start(ctx context.Context) error {
	stopped := make(chan error, 1)
	go func() { stopped <- m.watches.Start(ctx) }()
	m.watches.WaitForCacheSync(ctx)
	ticker := time.Tick(syncInterval)
	for {
		m.report(ctx, m.sync(ctx))
		select {
		case err := <-stopped:
			return err
		case <-ticker:
		}
	}
}

// report logs a problem once, and not on every pass.
func (m *managed) report(ctx context.Context, err error) {
	problem := ""
	if err != nil {
		problem = err.Error()
	}
	if problem != "" && problem != m.lastProblem && ctx.Err() == nil {
		m.log.Info("The serving certificate is not in order yet", "reason", problem)
	}
	m.lastProblem = problem
}

func (m *managed) sync(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	s := state{secret: &corev1.Secret{}}
	s.secret.Namespace, s.secret.Name = m.secret.Namespace, m.secret.Name
	err := client.IgnoreNotFound(m.watches.Get(ctx, m.secret, s.secret))
	if err == nil {
		s.bundles, err = readBundles(ctx, m.watches)
	}
	if err != nil {
		return err
	}
	m.adopt(s)
	if bytes.Equal(m.servedPEM, s.secret.Data[corev1.TLSCertKey]) && m.servedPEM != nil {
		s.servedFor = time.Since(m.servedSince)
	}
	notReady := s.bundles.verify(m.served.Load(), m.dnsName)
	m.notReady.Store(&notReady)
	return errors.Join(m.keeper.keep(ctx, s), notReady)
}

// adopt serves the Secret's certificate once it has been trusted for a while,
// or at once where the one being served is no better.
func (m *managed) adopt(s state) {
	certPEM := s.secret.Data[corev1.TLSCertKey]
	if bytes.Equal(certPEM, m.servedPEM) {
		return
	}
	next, err := tls.X509KeyPair(certPEM, s.secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return // the keeper or cert-manager will write a whole pair
	}
	switch {
	case s.bundles.verify(&next, m.dnsName) != nil:
		m.trustedSince = time.Time{}
	case m.trustedSince.IsZero():
		m.trustedSince = time.Now()
	}
	settled := !m.trustedSince.IsZero() && time.Since(m.trustedSince) >= settleTime
	isBetter := m.served.Load() == nil || !m.trustedSince.IsZero() && s.bundles.verify(m.served.Load(), m.dnsName) != nil
	if settled || isBetter {
		m.served.Store(&next)
		m.servedPEM = certPEM
		m.servedSince = time.Now()
		m.trustedSince = time.Time{}
		recordExpiry(next)
		m.log.Info("Serving a new certificate", "expires", next.Leaf.NotAfter)
	}
}
