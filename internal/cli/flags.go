package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// connection is kubectl's flags for finding a cluster.
type connection struct {
	*genericclioptions.ConfigFlags
}

func addConnection(cmd *cobra.Command) connection {
	c := connection{genericclioptions.NewConfigFlags(true)}
	ofKubectl := pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	c.AddFlags(ofKubectl)
	ofKubectl.VisitAll(func(flag *pflag.Flag) { flag.Annotations = map[string][]string{isOfKubectl: nil} })
	cmd.Flags().AddFlagSet(ofKubectl)
	return c
}

func (c connection) impersonated() authenticationv1.UserInfo {
	return authenticationv1.UserInfo{Username: *c.Impersonate, Groups: *c.ImpersonateGroup}
}

func (c connection) live() (*cluster.Live, error) {
	config, err := c.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("finding the cluster: %w", err)
	}
	return cluster.NewLive(config)
}

// namespace returns an object's own namespace, or else the flag's or the context's.
func (c connection) namespace(own string, online bool) (string, error) {
	flag := *c.Namespace
	switch {
	case own != "" && flag != "" && own != flag:
		return "", fmt.Errorf("the manifest's namespace is %s, and --namespace is %s; drop the flag", finding.Quote(own), finding.Quote(flag))
	case own != "":
		return own, nil
	case flag != "":
		return flag, nil
	case !online:
		return "default", nil
	}
	namespace, _, err := c.ToRawKubeConfigLoader().Namespace()
	return namespace, err
}

// nodeFlags say which nodes a Workflow is resolved for.
type nodeFlags struct {
	platform, arch, file string
	dryRun               bool
}

func (f *nodeFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.platform, "platform", "", "platform of the nodes; with --snapshot or --dry-run it forces the platform")
	cmd.Flags().StringVar(&f.arch, "gpu-arch", "", "GPU architecture of the nodes, such as h100 or gb300")
	cmd.Flags().Var((*oneFile)(&f.file), "snapshot", "judge on the cluster in this file, which 'gantry snapshot' prints")
	cmd.Flags().Var((*oneFile)(&f.file), "nodes-file", "file of nodes, such as 'kubectl get nodes -o yaml' prints; another name for --snapshot")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "use the nodes of a live cluster, and dry-run there what the controller would create")
	complete(cmd, "platform", fleet.Platforms()...)
	complete(cmd, "gpu-arch", "a100", "b200", "b300", "gb200", "gb300", "h100", "h200", "l40s", "rtxpro6000")
}

func (f *nodeFlags) given() bool { return *f != nodeFlags{} }

func (f *nodeFlags) check() error {
	switch {
	case f.dryRun && (f.file != "" || f.arch != ""):
		return errors.New("--dry-run takes the nodes from the cluster; drop --snapshot, --nodes-file and --gpu-arch")
	case f.file != "" && f.arch != "":
		return errors.New("the file of nodes has the GPUs already; drop --gpu-arch")
	case !f.dryRun && f.file == "" && (f.platform == "" || f.arch == ""):
		return fmt.Errorf("name the nodes with both --platform and --gpu-arch, or with --snapshot, --nodes-file or --dry-run\nthe well-known pairs are %s",
			strings.Join(fleet.Profiles(), ", "))
	case f.platform != "":
		if err := fleet.CheckPlatform(f.platform); err != nil {
			return fmt.Errorf("--platform: %w", err)
		}
	}
	return nil
}

// forced is "" for a profile, where the flag describes the nodes.
func (f *nodeFlags) forced() string {
	if f.arch != "" {
		return ""
	}
	return f.platform
}

func (f *nodeFlags) offline(stdin io.Reader) (cluster.Nodes, error) {
	if f.file != "" {
		return cluster.ReadNodes(f.file, stdin)
	}
	nodes, err := cluster.Profile(f.platform, f.arch)
	if err != nil {
		return nodes, fmt.Errorf("--gpu-arch: %w", err)
	}
	return nodes, nil
}

// oneFile is a flag that names a file. A second is an error, since a verdict that left one out would mislead.
type oneFile string

func (f *oneFile) String() string { return string(*f) }
func (f *oneFile) Type() string   { return "string" }

func (f *oneFile) Set(name string) error {
	if *f != "" && name != string(*f) {
		return errors.New("the flag takes one file; run the command once for each")
	}
	*f = oneFile(name)
	return nil
}

// choice is a flag with a fixed set of values. The first is its default.
type choice struct {
	value   string
	allowed []string
}

func addOutput(cmd *cobra.Command, allowed ...string) *choice {
	c := &choice{value: allowed[0], allowed: allowed}
	cmd.Flags().VarP(c, "output", "o", "output format: "+strings.Join(allowed, ", "))
	complete(cmd, "output", allowed...)
	return c
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "format" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return errors.New("use one of " + strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

func complete(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}
