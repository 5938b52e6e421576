// Package sandbox runs a real Kubernetes control plane on loopback, with Gantry
// installed from its own manifests and running under its own account. There is
// no kubelet and no controller, so nothing that is stored ever runs.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/gantry-admission/gantry/internal/cluster"
)

// Namespace is where Gantry is installed.
const Namespace = "gantry-system"

// Cluster is a running control plane.
type Cluster struct {
	// Config and Client are an administrator's.
	Config *rest.Config
	Client client.Client
	// Dir holds the kubeconfig, and goes when the cluster stops.
	Dir        string
	Kubeconfig string
	// Binaries is the directory of the matching kubectl.
	Binaries string
	Env      *envtest.Environment

	egress io.Closer
}

// Flags are further ones of kube-apiserver, by name.
type Flags map[string]string

// WithoutControllers switches off two admission plugins, for where nothing takes the taint off a new node, or gives a namespace its account.
var WithoutControllers = Flags{"disable-admission-plugins": "TaintNodesByCondition,ServiceAccount"}

// Start starts etcd and kube-apiserver, and installs the CRDs.
func Start(ctx context.Context, crds []*apiextensionsv1.CustomResourceDefinition, flags Flags, progress io.Writer) (_ *Cluster, err error) {
	c := &Cluster{}
	c.Binaries, err = Binaries(ctx, progress)
	if err != nil {
		return nil, err
	}
	c.Dir, err = os.MkdirTemp("", "gantry-sandbox-")
	if err != nil {
		return nil, err
	}
	var egressFile string
	c.egress, egressFile, err = startEgress(c.Dir)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(c.Dir))
	}
	defer func() {
		if err != nil {
			_ = c.Stop() // the first error says more
		}
	}()
	c.Env = &envtest.Environment{
		BinaryAssetsDirectory:    c.Binaries,
		UseExistingCluster:       ptr.To(false), // whatever the environment says
		CRDInstallOptions:        envtest.CRDInstallOptions{CRDs: crds, MaxTime: time.Minute},
		ControlPlaneStartTimeout: 2 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
	}
	c.Env.ControlPlane.GetAPIServer().CertDir = c.Dir // so that its keys outlive a restart
	c.Env.ControlPlane.GetAPIServer().Configure().
		Set("bind-address", "127.0.0.1").
		Set("advertise-address", "127.0.0.1").
		Set("egress-selector-config-file", egressFile).
		Set("endpoint-reconciler-type", "none").
		Set("shutdown-watch-termination-grace-period", "1s")
	for name, value := range flags {
		c.Env.ControlPlane.GetAPIServer().Configure().Set(name, value)
	}
	c.Config, err = c.Env.Start()
	if err != nil {
		return nil, fmt.Errorf("starting the control plane: %w", err)
	}
	c.Config.QPS = -1
	c.Client, err = client.New(c.Config, client.Options{Scheme: cluster.Scheme()})
	if err != nil {
		return nil, err
	}
	c.Kubeconfig = filepath.Join(c.Dir, "kubeconfig")
	return c, os.WriteFile(c.Kubeconfig, c.Env.KubeConfig, 0o600)
}

// Stop ends the control plane and removes its files.
func (c *Cluster) Stop() error {
	return errors.Join(c.Env.Stop(), c.egress.Close(), os.RemoveAll(c.Dir))
}

// GantryConfig returns credentials of Gantry's ServiceAccount, which has only the installed RBAC.
func (c *Cluster) GantryConfig(ctx context.Context, namespace string) (*rest.Config, error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "gantry"}}
	token := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To(int64(365 * 24 * 3600))}}
	if err := c.Client.SubResource("token").Create(ctx, account, token); err != nil {
		return nil, fmt.Errorf("asking for a token of Gantry's account: %w", err)
	}
	config := rest.AnonymousClientConfig(c.Config)
	config.BearerToken, config.UserAgent = token.Status.Token, "gantry"
	return config, nil
}
