package pools

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

var scenes = flag.Uint64("scenes", 500, "how many random scenes to play")

// obstacles returns what stops each scene in Karpenter's words, or "".
func obstacles(t *testing.T, all []scene) (answers []string) {
	var input bytes.Buffer
	for _, s := range all {
		NoError(t, json.NewEncoder(&input).Encode(s))
	}
	judge := exec.CommandContext(t.Context(), "go", "run", "-C", Root("test", "stack"), "./karpenter")
	judge.Stdin, judge.Stderr = &input, os.Stderr
	output, err := judge.Output()
	NoError(t, err)
	for line := range bytes.Lines(output) {
		var obstacle string
		NoError(t, json.Unmarshal(line, &obstacle))
		answers = append(answers, obstacle)
	}
	return answers
}

// ask returns Gantry's answer on a cluster that has the scene's pools, and no node yet.
func (s scene) ask(u *harness.User) *harness.Answer {
	given := slices.Concat(s.Pools, s.daemonSets)
	for _, object := range given {
		u.Creates(object).OK()
	}
	answer := u.Tries(s.job)
	for _, object := range given {
		u.Deletes(object).OK()
	}
	return answer
}

func TestRandomNodePools(t *testing.T) {
	u := user(t)
	var all []scene
	for seed := range *scenes {
		all = append(all, drawScene(t, seed))
	}
	var provisioned, never, denied int
	for seed, obstacle := range obstacles(t, all) {
		answer := all[seed].ask(u)
		account := fmt.Sprintf("scene %d\nKarpenter: %q\nGantry: %s\n%s", seed, obstacle, answer, YAML(t, []any{all[seed].Pools, all[seed].Daemons, all[seed].job}))
		switch {
		case obstacle == "":
			provisioned++
			if len(answer.Findings()) > 0 || answer.Err != nil {
				t.Error("a run that Karpenter provisions draws a word:", account)
			}
		case answer.Err != nil && len(answer.Findings()) > 0:
			never++
			denied++
		default:
			never++
			t.Log("missed:", account)
		}
	}
	t.Logf("Karpenter provisions %d runs, and never would %d. Gantry denies %d of those.", provisioned, never, denied)
	Equal(t, "answers", len(all), provisioned+never)
	if 100*denied < 95*never || 4*min(provisioned, never) < len(all) {
		t.Error("under 95% are denied, or the scenes are too one-sided to tell")
	}
}
