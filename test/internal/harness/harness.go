// Package harness gives a test package one real control plane with Gantry on
// it, installed from config/ and running under its own account.
package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	"github.com/gantry-admission/gantry/internal/testkit"
)

// Env is a control plane and the Gantry that serves it.
type Env struct {
	*sandbox.Cluster
	Gantry sandbox.Gantry
	Log    Buffer

	stop    func() error
	closers []func() error
}

// Main runs a package's tests with *env set up. prepare runs before Gantry starts, and may be nil.
func Main(m *testing.M, env **Env, crds []*apiextensionsv1.CustomResourceDefinition, prepare func(*Env) error) int {
	e, err := Start(crds, "trainer")
	if err == nil && prepare != nil {
		err = prepare(e)
	}
	*env = e
	return e.Run(m, err)
}

// Run starts Gantry and runs a package's tests, unless setting up has failed. Then it closes the Env.
func (e *Env) Run(m *testing.M, err error) int {
	if err == nil {
		err = e.StartGantry()
	}
	code := 1
	if err == nil {
		code = m.Run()
	}
	err = errors.Join(err, e.Close())
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return code
}

// Start starts a control plane with the sandbox's nodes and an overlay installed.
func Start(crds []*apiextensionsv1.CustomResourceDefinition, overlay string) (*Env, error) {
	e, err := StartEmpty(crds, overlay, sandbox.WithoutControllers)
	if err != nil {
		return e, err
	}
	for _, pool := range sandbox.Pools {
		if err := e.AddPool(context.Background(), pool); err != nil {
			return e, err
		}
	}
	return e, nil
}

// StartEmpty starts one that has no nodes.
func StartEmpty(crds []*apiextensionsv1.CustomResourceDefinition, overlay string, flags sandbox.Flags) (e *Env, err error) {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	ctx := context.Background()
	e = &Env{}
	e.Cluster, err = sandbox.Start(ctx, crds, flags, os.Stderr)
	if err != nil {
		return e, err
	}
	e.Gantry, err = e.InstallGantry(ctx, overlay)
	if err != nil {
		return e, err
	}
	e.Gantry.Options.Webhooks.PolicyFile = e.PolicyFile()
	return e, e.WritePolicy("")
}

// OnClose adds something to stop before the control plane.
func (e *Env) OnClose(stop func() error) { e.closers = append(e.closers, stop) }

// Close stops Gantry and the control plane.
func (e *Env) Close() error {
	if e.Cluster == nil {
		return nil
	}
	err := e.StopGantry()
	for _, stop := range slices.Backward(e.closers) {
		err = errors.Join(err, stop())
	}
	return errors.Join(err, e.Stop())
}

// Logger writes to e.Log.
func (e *Env) Logger() logr.Logger {
	return funcr.New(func(prefix, args string) { _, _ = fmt.Fprintln(&e.Log, prefix, args) }, funcr.Options{})
}

// StartGantry returns when the API server is calling it.
func (e *Env) StartGantry() (err error) {
	e.stop, err = sandbox.Serve(context.Background(), e.Gantry.Config, e.Gantry.Options, e.Logger())
	if err != nil {
		return fmt.Errorf("%w\n%s", err, e.Log.String())
	}
	return e.WaitEnforcing(context.Background())
}

// StopGantry does nothing if it is not running.
func (e *Env) StopGantry() error {
	stop := e.stop
	e.stop = nil
	if stop == nil {
		return nil
	}
	return stop()
}

// Outage stops Gantry until the test ends.
func (e *Env) Outage(t *testing.T) {
	testkit.NoError(t, e.StopGantry())
	t.Cleanup(func() { testkit.NoError(t, e.StartGantry()) })
}

// SetPolicy puts a policy in force until the test ends. The text follows apiVersion and kind.
func (e *Env) SetPolicy(t *testing.T, text string) {
	set := func(text string) {
		const reloaded = "Reloaded the policy"
		before := strings.Count(e.Log.String(), reloaded)
		testkit.NoError(t, e.WritePolicy(text))
		testkit.NoError(t, e.PublishPolicy(context.Background(), e.PolicyFile()))
		Eventually(t, "the policy reloads", func() bool { return strings.Count(e.Log.String(), reloaded) > before })
	}
	set(text)
	t.Cleanup(func() { set("") })
}

// PolicyFile is the file of the policy in force.
func (e *Env) PolicyFile() string { return filepath.Join(e.Dir, "policy.yaml") }

// WritePolicy takes the text after apiVersion and kind, and does not wait for a reload.
func (e *Env) WritePolicy(text string) error {
	name := e.PolicyFile()
	if err := os.WriteFile(name+".new", []byte("apiVersion: gantry.admission/v1alpha1\nkind: Policy\n"+text), 0o600); err != nil {
		return err
	}
	return os.Rename(name+".new", name)
}

// IsKubernetes130 reports a run of `make test-versions` on that release. It has no DRA, and its kubectl keeps the nulls of a new object.
func IsKubernetes130() bool { return os.Getenv("GANTRY_KUBERNETES") == "1.30" }
