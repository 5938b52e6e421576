package start

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first random scene; each further one takes the next")
	scenes    = flag.Uint64("scenes", 48, "how many random scenes to play")
)

// TestRandomWorkflows asks Gantry first, and then lets the real stack decide.
func TestRandomWorkflows(t *testing.T) {
	playScenes(t, func(t *testing.T, seed uint64, results *matrix) { playAgainstGantry(t, drawScene(seed, true), results) })
}

// TestRandomTrainJobs does the same with the TrainJob of such a Workflow, applied by itself.
func TestRandomTrainJobs(t *testing.T) {
	playScenes(t, func(t *testing.T, seed uint64, results *matrix) {
		s := drawScene(seed, false)
		st := s.buildTrainJob(t)
		answer := st.ask()
		found := answer.Findings()
		st.PlanAgrees(st.manifest, answer)
		obstacle := cluster.PlayTrainJob(t, st.manifest)
		results.add(obstacle == "", found)
		results.noteDisagreement(t, s, answer, found, obstacle)
	})
}

func playScenes(t *testing.T, play func(_ *testing.T, seed uint64, results *matrix)) {
	t.Parallel()
	results := &matrix{cells: map[cell]int{}, rules: map[finding.Rule]int{}}
	for seed := *firstSeed; seed < *firstSeed+*scenes; seed++ {
		runParallel(t, fmt.Sprint("seed ", seed), func(t *testing.T) { play(t, seed, results) })
	}
	t.Cleanup(func() {
		t.Log("\n", results)
		results.check(t)
	})
}

func playAgainstGantry(t *testing.T, s scene, results *matrix) {
	st := s.build(t)
	answer := st.ask()
	found := answer.Findings()
	st.PlanAgrees(st.manifest, answer)
	predicted := st.predictedPods()
	outcome := cluster.Play(t, st.manifest)
	// A node that is left out is not certified. That is said even of a run that starts.
	isOfLeftOut := func(f finding.Finding) bool {
		return f.Rule == finding.WorkflowMixedGPUs || strings.Contains(f.Message(), "INCOMPLETE")
	}
	if outcome.Obstacle == "" {
		Equal(t, "nodes that are left out are spoken of", outcome.LeftOut > 0, slices.ContainsFunc(found, isOfLeftOut))
	}
	found = slices.DeleteFunc(found, isOfLeftOut)

	starts := outcome.Obstacle == ""
	results.add(starts, found)
	results.noteDisagreement(t, s, answer, found, outcome.Obstacle)
	// Kueue marks a pod when it admits the run, and a policy against bare pods keeps the dry-run from returning one.
	if starts && !slices.Contains(s.edits, inQueue) && !strings.Contains(s.String(), "ownerReferences") {
		comparePods(t, outcome.Pods, predicted)
	}
}

func (m *matrix) noteDisagreement(t *testing.T, s scene, answer *harness.Answer, found []finding.Finding, obstacle string) {
	var disagreement string
	switch starts := obstacle == ""; {
	case starts && answer.Err != nil:
		disagreement = "a false denial"
	case starts && len(found) > 0:
		disagreement = "a false warning"
	case !starts && len(found) == 0:
		disagreement = "a miss"
	default:
		return
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.disagreements = append(m.disagreements, fmt.Sprintf("%s: %s\nGantry: %s\nobstacle: %s\nscene: %s", t.Name(), disagreement, answer, obstacle, s))
}

// matrix counts the scenes by what became of them and what Gantry said, and the findings by rule.
type matrix struct {
	mutex         sync.Mutex
	cells         map[cell]int
	rules         map[finding.Rule]int
	disagreements []string
	// refused counts the scenes that something else than Gantry refuses at apply.
	refused int
}

type cell struct {
	starts  bool
	verdict string
}

func (m *matrix) add(starts bool, found []finding.Finding) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.cells[cell{starts: starts, verdict: verdictOf(found)}]++
	for _, f := range found {
		m.rules[f.Rule]++
	}
}

func (m *matrix) noteRefusal() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.refused++
}

func verdictOf(found []finding.Finding) string {
	switch {
	case len(found) == 0:
		return "admit"
	case slices.ContainsFunc(found, finding.Finding.MayDeny):
		return "deny"
	}
	return "warn"
}

// check allows no false denial, and a hundredth each of false warnings and of misses. A sample of CI's size may have none.
func (m *matrix) check(t *testing.T) {
	for starts, wrong := range map[bool]string{true: "warn", false: "admit"} {
		total := m.cells[cell{starts: starts, verdict: "admit"}] + m.cells[cell{starts: starts, verdict: "warn"}] + m.cells[cell{starts: starts, verdict: "deny"}]
		if count := m.cells[cell{starts: starts, verdict: wrong}]; count > total/100 {
			t.Errorf("of %d runs (starting: %t), %d got the verdict %q", total, starts, count, wrong)
		}
	}
	Equal(t, "false denials", 0, m.cells[cell{starts: true, verdict: "deny"}])
}

func (m *matrix) String() string {
	row := func(starts bool) string {
		count := func(verdict string) int { return m.cells[cell{starts: starts, verdict: verdict}] }
		return fmt.Sprintf("%d silent, %d warned, %d denied", count("admit"), count("warn"), count("deny"))
	}
	return fmt.Sprintf("start: %s\ndo not: %s\nrefused by others: %d\nfindings: %v\n%s", row(true), row(false), m.refused, m.rules, strings.Join(m.disagreements, "\n\n"))
}
