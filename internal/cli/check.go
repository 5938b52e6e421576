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
)

type checkFlags struct {
	nodes      nodeFlags
	connection connection
	policyFile *string
	crds, base []string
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
	f.policyFile, f.connection = addPolicy(cmd), addConnection(cmd)
	cmd.Flags().StringArrayVar(&f.crds, "crds", nil, "file or folder of CRDs, in place of the built-in stand-ins")
	cmd.Flags().StringArrayVar(&f.base, "base", nil, "file or folder of the previous revision, whose objects are judged as updates")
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
		report := check.Report{Results: results, Strict: *strict, Colour: wantsColour(cmd.OutOrStdout())}
		return cmp.Or(report.Write(cmd.OutOrStdout(), output.value), deniedIf(report.Failed()))
	}
	return cmd
}

func (f *checkFlags) checker(cmd *cobra.Command) (c *check.Checker, err error) {
	stdin := cmd.InOrStdin()
	c = &check.Checker{Files: &cluster.Files{}, Platform: f.nodes.forced(), User: authenticationv1.UserInfo{Username: *f.connection.Impersonate, Groups: *f.connection.ImpersonateGroup}}
	c.Policy, err = loadPolicy(cmd, *f.policyFile)
	if err != nil {
		return nil, err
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

	if !f.nodes.given() {
		return c, nil
	}
	if err := f.nodes.check(); err != nil {
		return nil, err
	}
	if f.nodes.dryRun {
		c.Live, err = f.connection.live()
		return c, err
	}
	nodes, err := f.nodes.offline(stdin)
	c.Nodes = &nodes
	return c, err
}

func wantsColour(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
