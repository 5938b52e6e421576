package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/gantry-admission/gantry/certs"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/server"
	"github.com/gantry-admission/gantry/pkg/catalog"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const startTimeout = time.Minute

// givenPorts are those that FreePort has returned. The kernel may offer one again before its first taker listens on it.
var givenPorts sync.Map

// FreePort returns a loopback port that was free a moment ago, and never the same one twice.
func FreePort() (int, error) {
	for {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return 0, err
		}
		port := listener.Addr().(*net.TCPAddr).Port
		if err := listener.Close(); err != nil {
			return 0, err
		}
		if _, isGiven := givenPorts.LoadOrStore(port, true); !isGiven {
			return port, nil
		}
	}
}

// Gantry is what a server needs to stand in for an install's Deployment.
type Gantry struct {
	Config  *rest.Config
	Options server.Options
}

// InstallGantry installs an overlay for a server on a free port.
func (c *Cluster) InstallGantry(ctx context.Context, overlay string, components ...string) (Gantry, error) {
	port, err := FreePort()
	if err == nil {
		err = c.Install(ctx, overlay, port, components...)
	}
	if err != nil {
		return Gantry{}, err
	}
	config, err := c.GantryConfig(ctx, Namespace)
	health, portErr := FreePort()
	return Gantry{Config: config, Options: server.Options{
		Certs:          certs.Options{Source: certs.SelfSigned, Namespace: Namespace},
		WebhookAddress: fmt.Sprintf("127.0.0.1:%d", port),
		HealthAddress:  fmt.Sprintf("127.0.0.1:%d", health),
		MetricsAddress: "0",
	}}, errors.Join(err, portErr)
}

// Serve runs Gantry in this process, and returns when it is ready.
func Serve(ctx context.Context, config *rest.Config, opts server.Options, log logr.Logger) (stop func() error, err error) {
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	ended, end := context.WithCancel(ctx)
	result := make(chan error, 1)
	go func() {
		result <- server.Run(running, config, opts, log)
		end()
	}()
	stop = func() error {
		cancel()
		return <-result
	}
	if err := WaitReady(ended, opts.HealthAddress); err != nil {
		return nil, errors.Join(stop(), err)
	}
	return stop, nil
}

// WaitReady polls a server's /readyz.
func WaitReady(ctx context.Context, address string) error {
	last := "no answer"
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, startTimeout, true, func(ctx context.Context) (bool, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/readyz", nil)
		if err != nil {
			return false, err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return false, nil // it is not listening yet
		}
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(response.Body)
		last = string(body)
		return response.StatusCode == http.StatusOK, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for Gantry to be ready: %w: %s", err, last)
	}
	return nil
}

// WaitEnforcing waits until the API server calls Gantry and trusts it, even one that only observes.
func (c *Cluster) WaitEnforcing(ctx context.Context) error {
	live, err := cluster.NewLive(c.Config)
	if err != nil {
		return err
	}
	var last error
	for _, probe := range probes() {
		err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, startTimeout, true, func(ctx context.Context) (bool, error) {
			var warnings []string
			warnings, last = live.Try(ctx, probe.DeepCopy(), string(fieldOwner))
			return strings.Contains(fmt.Sprint(warnings, last), string(finding.RequestLimit)), nil
		})
		if err != nil {
			return fmt.Errorf("waiting for the API server to call Gantry: %w", errors.Join(err, last))
		}
	}
	return nil
}

// probes are one object for the mutator and one for the validator. Each is past a limit, so no policy can silence its finding.
func probes() []*unstructured.Unstructured {
	overrides := slices.Repeat([]any{map[string]any{"when": map[string]any{}}}, 1000)
	workflow := map[string]any{
		"apiVersion": nvcre.APIVersion, "kind": "Workflow", "metadata": map[string]any{"namespace": Namespace, "name": "probe"},
		"spec": map[string]any{"overrides": overrides},
	}
	template := map[string]any{
		"apiVersion": "catalog.bubustack.io/v1alpha1", "kind": catalog.KindEngramTemplate, "metadata": map[string]any{"name": "probe"},
		"spec": map[string]any{"version": "1.0.0", "supportedModes": []any{"job"}, "configSchema": map[string]any{strings.Repeat("long", 2000): true}},
	}
	return []*unstructured.Unstructured{{Object: workflow}, {Object: template}}
}
