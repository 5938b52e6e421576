package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
)

// sandboxOptions are the command's flags.
type sandboxOptions struct {
	policyFile                                                string
	judgesTrainJobs, judgesWorkloads, observes, hasPoolAtZero bool
}

// components are those of config/ that the flags add to the default install.
func (o sandboxOptions) components() (names []string) {
	if o.judgesTrainJobs {
		names = append(names, "with-trainer")
	}
	if o.judgesWorkloads {
		names = append(names, "with-workloads")
	}
	if o.observes {
		names = append(names, "with-observe")
	}
	return names
}

const sandboxNotice = `The API server and Gantry are real. The nodes, the CRDs, the queue %q and the runtime %q are stand-ins:
no controller or scheduler runs, so no pod ever starts. Metrics are at %s
`

// runningSandbox is a control plane with Gantry serving it.
type runningSandbox struct {
	*sandbox.Cluster
	metricsURL string
	stopGantry func() error
}

func sandboxCommand() *cobra.Command {
	var o sandboxOptions
	cmd := &cobra.Command{
		Use:   "sandbox [-- COMMAND...]",
		Short: "Run a local cluster with Gantry and made-up GPU nodes",
		Long: `Run a real kube-apiserver and Gantry on loopback, until Ctrl-C. It has stand-ins for GPU nodes of two platforms,
the CRD of every judged kind, a Kueue queue and a training runtime. With a command, run that against the cluster and then stop.`,
		Example: `  gantry sandbox -- bash
  gantry sandbox --observe -- kubectl apply -f examples/job.yaml`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			s, err := startSandbox(cmd, o)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, s.stopGantry(), s.Stop()) }()
			printf(cmd.ErrOrStderr(), sandboxNotice, sandbox.QueueName, sandbox.RuntimeName, s.metricsURL)
			if len(args) > 0 {
				return runAgainst(cmd, s, args)
			}
			printf(cmd.OutOrStdout(), "export KUBECONFIG=%s\n", s.Kubeconfig)
			printf(cmd.ErrOrStderr(), "The sandbox is ready; Ctrl-C stops it. A matching kubectl is %s\n", filepath.Join(s.Binaries, "kubectl"))
			<-cmd.Context().Done()
			return nil
		},
	}
	cmd.Flags().StringVar(&o.policyFile, "policy", "", "policy file, reloaded when it changes")
	cmd.Flags().BoolVar(&o.observes, "observe", false, "say what would be denied, and deny nothing")
	cmd.Flags().BoolVar(&o.judgesTrainJobs, "trainer", true, "judge TrainJobs and runtimes, as config/with-trainer does")
	cmd.Flags().BoolVar(&o.judgesWorkloads, "workloads", true, "judge Jobs, Deployments and the other workloads, as config/with-workloads does")
	cmd.Flags().BoolVar(&o.hasPoolAtZero, "pool-at-zero", false, "add a Karpenter NodePool of up to 64 H200s, which has no node")
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func startSandbox(cmd *cobra.Command, o sandboxOptions) (*runningSandbox, error) {
	crds, err := sandbox.StandInCRDs()
	if err != nil {
		return nil, err
	}
	crds = slices.Concat(crds, sandbox.OperatorCRDs(), sandbox.KueueCRDs())
	if o.hasPoolAtZero {
		crds = append(crds, sandbox.NodePoolCRD())
	}
	printf(cmd.ErrOrStderr(), "Starting a control plane on loopback\n")
	c, err := sandbox.Start(cmd.Context(), crds, sandbox.WithoutControllers, cmd.ErrOrStderr())
	if err != nil {
		return nil, err
	}
	// Only the policy's news are of interest here. kubectl shows the denials.
	log := funcr.New(func(prefix, args string) {
		if filepath.Base(prefix) == "policy" {
			printf(cmd.ErrOrStderr(), "%s\n", args)
		}
	}, funcr.Options{})
	s := &runningSandbox{Cluster: c}
	err = c.Furnish(cmd.Context(), o.hasPoolAtZero)
	if err == nil {
		err = s.startGantry(cmd.Context(), o, log)
	}
	if err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return s, nil
}

func (s *runningSandbox) startGantry(ctx context.Context, o sandboxOptions, log logr.Logger) error {
	g, err := s.InstallGantry(ctx, "default", o.components()...)
	if err != nil {
		return err
	}
	metricsPort, err := sandbox.FreePort()
	if err != nil {
		return err
	}
	g.Options.MetricsAddress = fmt.Sprintf("127.0.0.1:%d", metricsPort)
	g.Options.Webhooks.PolicyFile = o.policyFile
	g.Options.Webhooks.Observe = o.observes
	g.Options.CatalogStatus = true
	g.Options.Audit = true
	s.metricsURL = "http://" + g.Options.MetricsAddress + "/metrics"
	s.stopGantry, err = sandbox.Serve(ctx, g.Config, g.Options, log)
	if err != nil {
		return err
	}
	if err := s.WaitEnforcing(ctx); err != nil {
		return errors.Join(err, s.stopGantry())
	}
	if o.policyFile != "" {
		publish := func(ctx context.Context) { _ = s.PublishPolicy(ctx, o.policyFile) } // the server reports a broken file
		publish(ctx)
		go wait.UntilWithContext(ctx, publish, time.Second)
	}
	return nil
}

// runAgainst runs a command with the sandbox's kubeconfig and kubectl, and passes on its exit code.
func runAgainst(cmd *cobra.Command, s *runningSandbox, args []string) error {
	if args[0] == "kubectl" {
		args[0] = filepath.Join(s.Binaries, "kubectl")
	}
	child := exec.CommandContext(cmd.Context(), args[0], args[1:]...)
	child.Stdin = cmd.InOrStdin()
	child.Stdout = cmd.OutOrStdout()
	child.Stderr = cmd.ErrOrStderr()
	child.Env = append(os.Environ(), "KUBECONFIG="+s.Kubeconfig, "KUBECACHEDIR="+filepath.Join(s.Dir, "cache"), "GANTRY_METRICS="+s.metricsURL,
		"PATH="+s.Binaries+string(os.PathListSeparator)+os.Getenv("PATH"))
	var failed *exec.ExitError
	err := child.Run()
	if errors.As(err, &failed) {
		return exitError(max(failed.ExitCode(), exitDenied))
	}
	return err
}
