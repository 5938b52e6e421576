package start

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

// trial is a scene, Gantry's word on it, and what the real stack does with it.
type trial struct {
	scene
	// want is the one finding, or "" for silence. says are parts of its message.
	want string
	says []string
	// obstacle is a part of the words of whatever stops the run, or "" if it starts.
	obstacle string
	// onlyLive says that `gantry check` cannot tell it from files.
	onlyLive bool
	// warnsOffline says that `gantry check` only warns, since something outside the files could mend it.
	warnsOffline bool
	// offline, if set, is what `gantry check` finds instead. A fault that is in doubt gets no offer of a size.
	offline string
}

func runTrials(t *testing.T, trials map[string]trial) {
	t.Parallel()
	for name, trial := range trials {
		runParallel(t, name, trial.run)
	}
}

func (tr trial) wanted() []string {
	if tr.want == "" {
		return nil
	}
	return []string{tr.want}
}

func (tr trial) run(t *testing.T) {
	st, want := tr.build(t), tr.wanted()
	for i := range want {
		want[i] = st.names.Replace(want[i])
	}
	answer := st.ask()
	t.Log(answer)
	tr.checkOffline(st, want)

	outcome := cluster.Play(t, st.manifest)
	t.Log("obstacle:", outcome.Obstacle)
	Equal(t, "it starts", tr.obstacle == "", outcome.Obstacle == "")
	Contains(t, outcome.Obstacle, tr.obstacle)

	answer.Has(want...).Says(tr.says...)
	Equal(t, "warnings that are no finding", 0, len(slices.DeleteFunc(answer.Warnings, func(w string) bool { return strings.HasSuffix(w, "]") })))
	Equal(t, "another team is named", false, strings.Contains(answer.String(), "secret-project") || strings.Contains(answer.String(), "neighbour"))
}

func (tr trial) checkOffline(st *stage, want []string) {
	switch {
	case tr.offline != "":
		st.checkAgrees([]string{tr.offline})
	case tr.warnsOffline:
		st.checkAgrees([]string{want[0] + " (advisory)"})
	case !tr.onlyLive:
		st.checkAgrees(want)
	}
}

// checkAgrees gives `gantry check` a snapshot of the nodes, and the rest of the scene as files.
func (st *stage) checkAgrees(want []string) {
	namespace := st.Reads(st.object("{apiVersion: v1, kind: Namespace, metadata: {name: OWN}}")).OK().Object
	args := []string{"--nodes-file", Write(st.t, st.NodesFile()), Write(st.t, namespace)}
	for _, object := range st.given {
		args = append(args, Write(st.t, object))
	}
	found, _ := st.Checks(st.manifest, args...)
	Equal(st.t, fmt.Sprint("what check finds: ", found), want, Places(found))
}
