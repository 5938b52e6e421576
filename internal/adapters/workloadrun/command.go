package workloadrun

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/upstream"
)

// commandLine returns what the trainer runs, and the place of the program.
func (s *subject) commandLine() (command, args []string, path *field.Path) {
	framework, path := s.spec.Framework, specPath.Child("framework")
	switch {
	case framework.MPI != nil:
		return []string{"timeout", fmt.Sprint(mpirunTimeout.Seconds()), framework.MPI.MpirunPath}, s.mpirunArguments(), path.Child("mpi")
	case framework.Torch != nil && framework.Torch.Module != "":
		return []string{"torchrun"}, slices.Concat([]string{"-m", framework.Torch.Module}, framework.Torch.Args), path.Child("torch")
	case framework.Torch != nil:
		return []string{"torchrun"}, slices.Concat([]string{framework.Torch.Script}, framework.Torch.Args), path.Child("torch")
	case framework.Exec != nil:
		return framework.Exec.Command, framework.Exec.Args, path.Child("exec")
	}
	return nil, nil, path
}

// mpirunArguments lacks those of the platform, and the values of variables, which may be secret and decide nothing here.
func (s *subject) mpirunArguments() []string {
	mpi := s.spec.Framework.MPI
	forwarded := sets.New[string]()
	for i := 1; i < len(mpi.MPIArgs); i++ {
		if name, _, _ := strings.Cut(mpi.MPIArgs[i], "="); mpi.MPIArgs[i-1] == "-x" {
			forwarded.Insert(name)
		}
	}
	args := []string{"-N", fmt.Sprint(s.GPUsPerNode(s.spec.GPUsPerNode)), "--allow-run-as-root", "--mca", "plm_rsh_args", "-o StrictHostKeyChecking=no"}
	for _, variable := range slices.Concat(s.spec.Env, upstream.Known().WorkloadRun.Env) {
		if variable.ValueFrom == nil && !forwarded.Has(variable.Name) {
			args = append(args, "-x", variable.Name)
		}
		forwarded.Insert(variable.Name)
	}
	return slices.Concat(args, mpi.MPIArgs, []string{mpi.Binary}, mpi.Args)
}
