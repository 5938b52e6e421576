package cli

import (
	"cmp"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/gantry-admission/gantry/internal/cli/check"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/image/registry"
)

type checkFlags struct {
	nodes         nodeFlags
	connection    connection
	policy        *policyFlag
	askRegistries bool
	crds, base    []string
}

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [flags] [PATH... | -]",
		Short: "Give the webhook's verdict on files, with no cluster",
		Long: `Judge the runs, runtimes, templates and instances in files, folders or stdin; with no path, in this folder.
With no node flags, each Workflow is resolved for every platform and architecture that its conditions tell apart.`,
		Example: `  gantry check clusters/
  kustomize build overlays/eks | gantry check --nodes-file nodes.yaml -
  gantry check --base ../main/catalog --output github catalog`,
	}
	var f checkFlags
	f.nodes.add(cmd)
	f.policy, f.connection = addPolicy(cmd), addConnection(cmd)
	cmd.Flags().StringArrayVar(&f.crds, "crds", nil, "file or folder of CRDs, in place of the built-in stand-ins")
	cmd.Flags().StringArrayVar(&f.base, "base", nil, "file or folder of the previous revision, whose objects are judged as updates")
	cmd.Flags().BoolVar(&f.askRegistries, "ask-registries", false, "call the registries that the policy lists, for image.pull and image.signature")
	strict := cmd.Flags().Bool("strict", false, "fail on warnings too")
	output := addOutput(cmd, check.Formats...)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		checker, err := f.checker(cmd)
		if err != nil {
			return err
		}
		if len(paths) == 0 {
			paths = []string{"."}
		}
		documents, err := check.Read(paths, cmd.InOrStdin())
		if err != nil {
			return err
		}
		results, err := checker.Run(cmd.Context(), documents)
		if err != nil {
			return err
		}
		report := check.Report{Results: results, Rules: checker.Policy.Rules(), Strict: *strict, Colour: wantsColour(cmd.OutOrStdout())}
		return cmp.Or(report.Write(cmd.OutOrStdout(), output.value), deniedIf(report.Failed()))
	}
	return cmd
}

func (f *checkFlags) checker(cmd *cobra.Command) (c *check.Checker, err error) {
	stdin := cmd.InOrStdin()
	c = &check.Checker{Files: &cluster.Files{}, Platform: f.nodes.forced(), User: authenticationv1.UserInfo{Username: *f.connection.Impersonate, Groups: *f.connection.ImpersonateGroup}}
	if f.askRegistries {
		c.Registry = registry.ForBulk()
	}
	c.Namespace, err = f.connection.namespace("", f.nodes.dryRun)
	if err != nil {
		return nil, err
	}
	c.Base, err = check.Read(f.base, stdin)
	if err != nil {
		return nil, err
	}
	crds, err := check.Read(f.crds, stdin)
	if err != nil {
		return nil, err
	}
	added, err := check.AddCRDs(&c.Files.Set, crds)
	if err != nil {
		return nil, err
	}
	if added == 0 && f.crds != nil {
		return nil, errors.New("--crds has no CustomResourceDefinition")
	}

	if err := f.chooseCluster(c, stdin); err != nil {
		return nil, err
	}
	c.Policy, err = f.policy.load(c.Live)
	return c, err
}

func (f *checkFlags) chooseCluster(c *check.Checker, stdin io.Reader) (err error) {
	if !f.nodes.given() {
		return nil
	}
	if err := f.nodes.check(); err != nil {
		return err
	}
	if f.nodes.dryRun {
		c.Live, err = f.connection.live()
		return err
	}
	nodes, err := f.nodes.offline(stdin)
	c.Nodes = &nodes
	return err
}

func wantsColour(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
