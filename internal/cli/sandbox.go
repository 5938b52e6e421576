package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
)

// sandboxOptions are the command's flags.
type sandboxOptions struct {
	policyFile                                      string
	judgesTrainJobs, judgesWorkloads, hasPoolAtZero bool
}

func (o sandboxOptions) overlay() string {
	switch {
	case o.judgesWorkloads:
		return "workloads"
	case o.judgesTrainJobs:
		return "trainer"
	}
	return "default"
}

func sandboxCommand() *cobra.Command {
	var o sandboxOptions
	cmd := &cobra.Command{
		Use:   "sandbox [-- COMMAND...]",
		Short: "Run a local cluster with Gantry and made-up GPU nodes",
		Long: `Run a real kube-apiserver on loopback, with stand-in CRDs, GPU nodes of two platforms and Gantry,
until Ctrl-C. With a command, run that against the cluster and then stop.`,
		Example: `  gantry sandbox
  gantry sandbox -- kubectl apply -f examples/workflow.yaml`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			c, stop, err := startSandbox(cmd, o)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, stop()) }()
			if len(args) > 0 {
				return runAgainst(cmd, c, args)
			}
			printf(cmd.OutOrStdout(), "export KUBECONFIG=%s\n", c.Kubeconfig)
			printf(cmd.ErrOrStderr(), "The sandbox is ready; Ctrl-C stops it. A matching kubectl is %s\n", filepath.Join(c.Binaries, "kubectl"))
			<-cmd.Context().Done()
			return nil
		},
	}
	cmd.Flags().StringVar(&o.policyFile, "policy", "", "policy file, reloaded when it changes")
	cmd.Flags().BoolVar(&o.judgesTrainJobs, "trainer", false, "judge TrainJobs and runtimes too, as config/trainer does")
	cmd.Flags().BoolVar(&o.judgesWorkloads, "workloads", false, "judge those, and Jobs, Deployments and the other workloads, as config/workloads does")
	cmd.Flags().BoolVar(&o.hasPoolAtZero, "pool-at-zero", false, "add a Karpenter NodePool of up to 64 H200s, which has no node")
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func startSandbox(cmd *cobra.Command, o sandboxOptions) (_ *sandbox.Cluster, stop func() error, _ error) {
	crds, err := sandbox.StandInCRDs()
	if err != nil {
		return nil, nil, err
	}
	if o.judgesWorkloads {
		crds = append(crds, sandbox.OperatorCRDs()...)
	}
	if o.hasPoolAtZero {
		crds = append(crds, sandbox.NodePoolCRD())
	}
	printf(cmd.ErrOrStderr(), "Starting a control plane on loopback\n")
	c, err := sandbox.Start(cmd.Context(), crds, sandbox.WithoutControllers, cmd.ErrOrStderr())
	if err != nil {
		return nil, nil, err
	}
	// Only the policy's news are of interest here. kubectl shows the denials.
	log := funcr.New(func(prefix, args string) {
		if filepath.Base(prefix) == "policy" {
			printf(cmd.ErrOrStderr(), "%s\n", args)
		}
	}, funcr.Options{})
	stopServer, err := startGantry(cmd.Context(), c, o, log)
	if err != nil {
		return nil, nil, errors.Join(err, c.Stop())
	}
	return c, func() error { return errors.Join(stopServer(), c.Stop()) }, nil
}

func startGantry(ctx context.Context, c *sandbox.Cluster, o sandboxOptions, log logr.Logger) (stop func() error, _ error) {
	for _, pool := range sandbox.Pools {
		if err := c.AddPool(ctx, pool); err != nil {
			return nil, fmt.Errorf("adding nodes: %w", err)
		}
	}
	if o.hasPoolAtZero {
		if err := c.AddPoolAtZero(ctx); err != nil {
			return nil, fmt.Errorf("adding the NodePool: %w", err)
		}
	}
	g, err := c.InstallGantry(ctx, o.overlay())
	if err != nil {
		return nil, err
	}
	g.Options.Webhooks.PolicyFile = o.policyFile
	g.Options.CatalogStatus = true
	stop, err = sandbox.Serve(ctx, g.Config, g.Options, log)
	if err != nil {
		return nil, err
	}
	if err := c.WaitEnforcing(ctx); err != nil {
		return nil, errors.Join(err, stop())
	}
	if o.policyFile != "" {
		publish := func(ctx context.Context) { _ = c.PublishPolicy(ctx, o.policyFile) } // the server reports a broken file
		publish(ctx)
		go wait.UntilWithContext(ctx, publish, time.Second)
	}
	return stop, nil
}

// runAgainst runs a command with the sandbox's kubeconfig and kubectl, and passes on its exit code.
func runAgainst(cmd *cobra.Command, c *sandbox.Cluster, args []string) error {
	if args[0] == "kubectl" {
		args[0] = filepath.Join(c.Binaries, "kubectl")
	}
	child := exec.CommandContext(cmd.Context(), args[0], args[1:]...)
	child.Stdin = cmd.InOrStdin()
	child.Stdout = cmd.OutOrStdout()
	child.Stderr = cmd.ErrOrStderr()
	child.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+filepath.Join(c.Dir, "cache"),
		"PATH="+c.Binaries+string(os.PathListSeparator)+os.Getenv("PATH"))
	var failed *exec.ExitError
	err := child.Run()
	if errors.As(err, &failed) {
		return exitError(max(failed.ExitCode(), exitDenied))
	}
	return err
}
