// Package repositories holds what `gantry check` reads from random repositories against Flux's own builder and `helm template`.
package repositories

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

var repositories = flag.Uint64("repositories", 60, "how many random repositories to read for each applier")

// repository is a folder that is filled at random.
type repository struct {
	*rand.Rand
	t    *testing.T
	root string
}

func eachRepository(t *testing.T, test func(*repository)) {
	for seed := range *repositories {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := &repository{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, root: t.TempDir()}
			r.write(".git/HEAD", "")
			test(r)
		})
	}
}

func (r *repository) write(name, text string) {
	path := filepath.Join(r.root, name)
	NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	NoError(r.t, os.WriteFile(path, []byte(text), 0o600))
}

func (r *repository) pick(choices ...string) string { return choices[r.IntN(len(choices))] }

// some returns each of some lines by the toss of a coin.
func (r *repository) some(lines ...string) []string {
	return slices.DeleteFunc(lines, func(string) bool { return r.IntN(2) == 0 })
}

// requireApplied fails unless the objects that the apps apply are those of the judge, and all else is left alone.
func (r *repository) requireApplied(want []map[string]any) {
	contents, err := repo.Read(repo.Input{Paths: []string{r.root}})
	NoError(r.t, err)
	Equal(r.t, "what is not read", "[] []", fmt.Sprint(contents.Unreadable, contents.Skipped))
	var got []map[string]any
	for _, o := range contents.Objects {
		if o.Sync != nil {
			got = append(got, o.Object())
		} else if repo.IsJudged(o.Document) {
			r.t.Errorf("%s is judged by itself too", o.File)
		}
	}
	Equal(r.t, "the judge has objects", true, len(want) > 0)
	Equal(r.t, "the objects", r.inOrder(want), r.inOrder(got))
}

func (r *repository) inOrder(objects []map[string]any) string {
	texts := make([]string, len(objects))
	for i, object := range objects {
		texts[i] = YAML(r.t, object)
	}
	slices.SortFunc(texts, cmp.Compare)
	return strings.Join(texts, "---\n")
}
