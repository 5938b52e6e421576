package certs

// cert-manager renews the serving certificate, and its CA injector fills the
// bundles. Gantry's own issuer has a long-lived CA, so a renewal changes no bundle.

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/gantry-admission/gantry/pkg/finding"
)

const (
	bootstrapIssuer    = "gantry-selfsigned"
	caName             = "gantry-ca" // of the CA's Certificate, Secret and Issuer
	servingCertificate = "gantry-serving"

	// The objects are read from the API server, often until they are Ready and then seldom.
	recheckPending = 2 * time.Second
	recheckReady   = 30 * time.Second
)

type certManager struct {
	client    client.Client
	namespace string
	dnsName   string
	issuer    *cmmeta.IssuerReference // nil for Gantry's own

	next time.Time
	err  error
}

func newCertManager(mgr manager.Manager, opts Options, dnsName string) (*certManager, error) {
	scheme := runtime.NewScheme()
	if err := cmapi.AddToScheme(scheme); err != nil {
		return nil, err
	}
	c, err := client.New(mgr.GetConfig(), client.Options{Scheme: scheme, HTTPClient: mgr.GetHTTPClient(), Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return nil, err
	}
	issuer, err := parseIssuer(opts.Issuer)
	return &certManager{client: c, namespace: opts.Namespace, dnsName: dnsName, issuer: issuer}, err
}

func parseIssuer(text string) (*cmmeta.IssuerReference, error) {
	if text == "" {
		return nil, nil
	}
	kind, name, qualified := strings.Cut(text, "/")
	if !qualified {
		kind, name = cmapi.IssuerKind, text
	}
	parsed := schema.ParseGroupKind(kind)
	if name == "" || strings.Contains(name, "/") || parsed.Group == "" && parsed.Kind != cmapi.IssuerKind && parsed.Kind != cmapi.ClusterIssuerKind {
		return nil, fmt.Errorf("%s is not an issuer; write NAME, ClusterIssuer/NAME or KIND.GROUP/NAME", finding.Quote(text))
	}
	return &cmmeta.IssuerReference{Name: name, Kind: parsed.Kind, Group: parsed.Group}, nil
}

func (k *certManager) keep(ctx context.Context, _ state) error {
	if time.Now().Before(k.next) {
		return k.err
	}
	k.err, k.next = k.reconcile(ctx), time.Now().Add(recheckReady)
	if meta.IsNoMatchError(k.err) {
		k.err = errors.New("cert-manager is not installed; install it, or use the self-signed source")
	}
	if k.err != nil {
		k.next = time.Now().Add(recheckPending)
	}
	return k.err
}

func (k *certManager) reconcile(ctx context.Context) error {
	var notReady error
	issuer := k.issuer
	if issuer == nil {
		issuer = &cmmeta.IssuerReference{Name: caName, Kind: cmapi.IssuerKind}
		if err := k.keepIssuer(ctx, bootstrapIssuer, cmapi.IssuerConfig{SelfSigned: &cmapi.SelfSignedIssuer{}}); err != nil {
			return err
		}
		if err := k.keepIssuer(ctx, caName, cmapi.IssuerConfig{CA: &cmapi.CAIssuer{SecretName: caName}}); err != nil {
			return err
		}
		notReady = k.keepCertificate(ctx, caName, func(spec *cmapi.CertificateSpec) {
			spec.IsCA, spec.CommonName, spec.SecretName = true, caName, caName
			spec.Duration = &metav1.Duration{Duration: caLifetime}
			// With the same key, a renewed CA verifies the certificates of the old one.
			spec.PrivateKey = &cmapi.CertificatePrivateKey{Algorithm: cmapi.ECDSAKeyAlgorithm, RotationPolicy: cmapi.RotationPolicyNever}
			spec.IssuerRef = cmmeta.IssuerReference{Name: bootstrapIssuer, Kind: cmapi.IssuerKind}
		})
	}
	return errors.Join(notReady, k.keepCertificate(ctx, servingCertificate, func(spec *cmapi.CertificateSpec) {
		spec.SecretName = secretName
		spec.DNSNames = []string{k.dnsName}
		spec.IssuerRef = *issuer
		spec.Usages = []cmapi.KeyUsage{cmapi.UsageDigitalSignature, cmapi.UsageKeyEncipherment, cmapi.UsageServerAuth}
	}))
}

func (k *certManager) keepIssuer(ctx context.Context, name string, config cmapi.IssuerConfig) error {
	issuer := &cmapi.Issuer{ObjectMeta: metav1.ObjectMeta{Namespace: k.namespace, Name: name}}
	_, err := controllerutil.CreateOrUpdate(ctx, k.client, issuer, func() error {
		issuer.Spec.IssuerConfig = config
		return nil
	})
	return ignoreRace(err)
}

// keepCertificate sets only Gantry's fields, so an operator may tune the rest.
// Its error also says why the Certificate is not Ready.
func (k *certManager) keepCertificate(ctx context.Context, name string, set func(*cmapi.CertificateSpec)) error {
	certificate := &cmapi.Certificate{ObjectMeta: metav1.ObjectMeta{Namespace: k.namespace, Name: name}}
	_, err := controllerutil.CreateOrUpdate(ctx, k.client, certificate, func() error {
		set(&certificate.Spec)
		return nil
	})
	err = ignoreRace(err)
	if err != nil {
		return err
	}
	for _, condition := range certificate.Status.Conditions {
		if condition.Type != cmapi.CertificateConditionReady {
			continue
		}
		if condition.Status == cmmeta.ConditionTrue {
			return nil
		}
		return fmt.Errorf("the Certificate %s is not Ready: %s: %s", name, condition.Reason, condition.Message)
	}
	return fmt.Errorf("the Certificate %s is not Ready: cert-manager has not looked at it yet", name)
}
