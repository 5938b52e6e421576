// Package cli is the gantry command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gantry-admission/gantry/internal/telemetry"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The exit codes of every command.
const (
	exitFine      = 0
	exitDenied    = 1
	exitCannotRun = 2
)

// exitError ends a command that has said all there is to say.
type exitError int

func (e exitError) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Main runs a command line, whose first word is the program's name, and returns its exit code.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:   "gantry",
		Short: "Gantry says whether a GPU workload will start, and if not, why",
		Long: `Gantry says whether a GPU workload will start, and if not, why. It also resolves Workflows, and
keeps a catalog of templates sound. These commands use the engine of the admission webhook.

Exit codes: 0 fine or warnings only, 1 something is denied, 2 the command could not run.`,
		Version:       telemetry.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if strings.HasPrefix(filepath.Base(args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl gantry"}
	}
	showFlagsApart(root)
	root.AddCommand(planCommand(), renderCommand(), checkCommand(), auditCommand(), rulesCommand(), nodesCommand(), diagnoseCommand(), sandboxCommand())
	root.AddCommand(snapshotCommand(), statusCommand(), refusalsCommand(), catalogCommand(), &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) { printf(cmd.OutOrStdout(), "gantry %s\n", telemetry.Version()) },
	})
	root.SetArgs(args[1:])
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	var exit exitError
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return exitFine
	case errors.As(err, &exit):
		return int(exit)
	default:
		for line := range strings.Lines(err.Error()) {
			printf(stderr, "gantry: %s\n", finding.Printable(strings.TrimSpace(line)))
		}
		return exitCannotRun
	}
}

// printf is for messages to a terminal, where nothing can be done about a failed write.
func printf(w io.Writer, format string, args ...any) {
	_, _ = fmt.Fprintf(w, format, args...)
}

func deniedIf(denied bool) error {
	if denied {
		return exitError(exitDenied)
	}
	return nil
}
