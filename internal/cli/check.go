package cli

import (
	"cmp"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gantry-admission/gantry/internal/cli/check"
	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/internal/image/registry"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/manifest"
)

type checkFlags struct {
	nodes                   nodeFlags
	connection              connection
	policy                  *policyFlag
	output                  *choice
	askRegistries, isStrict bool
	crds, base, exclude     []string
}

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [flags] [PATH... | -]",
		Short: "Give the webhook's verdict on files, with no cluster",
		Long: `Judge the runs, runtimes, templates and instances in files, folders or stdin; with no path, in this folder.
They are read as Flux, Argo CD, kustomize and Helm would apply them, and each finding is shown in the file to edit.
A .gantry.yaml says which paths go to which cluster, with its snapshot and policy. Flags win over it.`,
		Example: `  gantry check clusters/
  gantry check --snapshot snapshots/prod.yaml charts/trainer
  gantry check --base origin/main --exclude '**/testdata' --output github`,
	}
	var f checkFlags
	f.nodes.add(cmd)
	f.policy, f.connection, f.output = addPolicy(cmd), addConnection(cmd), addOutput(cmd, check.Formats...)
	cmd.Flags().StringArrayVar(&f.crds, "crds", nil, "file or folder of CRDs, in place of the built-in stand-ins")
	cmd.Flags().StringArrayVar(&f.base, "base", nil, "git revision, file or folder that the input replaces, to judge what the change breaks")
	cmd.Flags().StringArrayVar(&f.exclude, "exclude", nil, "pattern of paths to leave out, with * and **")
	cmd.Flags().BoolVar(&f.askRegistries, "ask-registries", false, "call the registries that the policy lists, for image.pull and image.signature")
	cmd.Flags().BoolVar(&f.isStrict, "strict", false, "fail on warnings too, and on what cannot be built or rendered offline")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			paths = []string{"."}
		}
		return f.run(cmd, paths)
	}
	return cmd
}

func (f *checkFlags) run(cmd *cobra.Command, paths []string) error {
	checker, err := f.checker(cmd)
	if err != nil {
		return err
	}
	input := repo.Input{Paths: paths, Exclude: f.exclude, Stdin: cmd.InOrStdin()}
	if err := f.applyConfig(checker, &input); err != nil {
		return err
	}
	contents, err := repo.Read(input)
	if err != nil {
		return err
	}
	checker.Base, err = f.readBase(input)
	if err != nil {
		return err
	}
	checker.JudgesDeletes = repo.Covers(input.Paths, f.base)
	results, err := checker.Run(cmd.Context(), contents)
	if err != nil {
		return err
	}
	return f.report(cmd, contents, check.Report{
		Results: results, Skipped: contents.Skipped, Unjudged: check.Unjudged(contents.Objects),
		Rules: checker.Rules(), Strict: f.isStrict, Colour: wantsColour(cmd.OutOrStdout()),
	})
}

func (f *checkFlags) report(cmd *cobra.Command, contents repo.Contents, report check.Report) (err error) {
	if len(report.Results) == 0 && !report.Failed() && !slices.ContainsFunc(contents.Skipped, func(s repo.Skipped) bool { return s.Judged }) {
		printf(cmd.ErrOrStderr(), "%s", check.DescribeUnjudged(report.Unjudged))
		return nothingToCheck(contents.Skipped)
	}
	if name := os.Getenv("GITHUB_STEP_SUMMARY"); name != "" && f.output.value == "github" {
		summary, openErr := os.OpenFile(name, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		if openErr != nil {
			return openErr
		}
		defer func() { err = cmp.Or(summary.Close(), err) }()
		report.JobSummary = summary
	}
	if err := report.Write(cmd.OutOrStdout(), f.output.value); err != nil {
		return err
	}
	if report.Objects() == 0 && contents.Unreadable != nil {
		return joinFaults(contents.Unreadable)
	}
	return deniedIf(report.Failed())
}

func nothingToCheck(skipped []repo.Skipped) error {
	var errs []error
	for _, s := range skipped {
		errs = append(errs, &manifest.Error{File: s.Path, Message: s.Reason})
	}
	return errors.Join(append(errs, errors.New("found nothing to check: the input has no Workflow, WorkloadRun or Certification of nvcre.nvidia.com, "+
		"no TrainJob or runtime, no Job, Deployment or other workload that asks for an accelerator, and no bubustack template or instance"))...)
}

func joinFaults(faults []*manifest.Error) error {
	var errs []error
	for _, fault := range faults {
		errs = append(errs, fault)
	}
	return errors.Join(errs...)
}

// readBase takes a single value for a git revision unless a path has that name. What it cannot read there is judged as new.
func (f *checkFlags) readBase(input repo.Input) (repo.Contents, error) {
	if len(f.base) == 1 && f.base[0] != repo.Stdin {
		if _, err := os.Stat(f.base[0]); err != nil {
			return repo.ReadRevision(input, f.base[0])
		}
	}
	input.Paths = f.base
	return repo.Read(input)
}

func (f *checkFlags) checker(cmd *cobra.Command) (c *check.Checker, err error) {
	stdin := cmd.InOrStdin()
	c = &check.Checker{Platform: f.nodes.forced(), User: f.connection.impersonated()}
	if f.askRegistries {
		c.Registry = registry.ForBulk()
	}
	c.Namespace, err = f.connection.namespace("", f.nodes.dryRun)
	if err != nil {
		return nil, err
	}
	c.CRDs, err = f.readCRDs(stdin)
	if err != nil {
		return nil, err
	}
	if err := f.chooseCluster(c, stdin); err != nil {
		return nil, err
	}
	c.Policy, err = f.policy.load(c.Live)
	return c, err
}

func (f *checkFlags) readCRDs(stdin io.Reader) (*crd.Set, error) {
	if f.crds == nil {
		return nil, nil
	}
	documents, err := repo.Documents(repo.Input{Paths: f.crds, Stdin: stdin})
	if err != nil {
		return nil, err
	}
	set := &crd.Set{}
	added, err := check.AddCRDs(set, documents)
	if err == nil && added == 0 {
		err = errors.New("--crds has no CustomResourceDefinition")
	}
	return set, err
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
