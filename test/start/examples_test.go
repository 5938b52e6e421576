package start

import (
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestTheExamplesStartWithoutAWord(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"nccl-mpi.yaml", "gb200-compute-domain.yaml", "kueue/workflow.yaml"} {
		runParallel(t, name, func(t *testing.T) {
			s := scene{nodes: make([][]string, 4)}
			if strings.HasPrefix(name, "kueue/") {
				s.given = strings.Split(File(t, Root("examples", "kueue", "queue.yaml")), "---\n")
			}
			st := s.build(t)
			example := Object(t, File(t, Root("examples", name)))
			Set(example, "spec.orchestration.target", Get(st.manifest, "spec.orchestration.target"))
			st.manifest["spec"] = example["spec"]
			st.expect()
			Equal(t, "the obstacle", "", cluster.Play(t, st.manifest).Obstacle)
		})
	}
}
