package e2e

// test/preflight compares check with the webhook on every rule's example, and
// test/upstream on other projects' data.

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

// fixtures returns the files of examples/, and those in the commands' test scripts.
func fixtures(t *testing.T) (files []txtar.File) {
	for _, pattern := range []string{"examples/*.yaml", "examples/refused/*.yaml", "internal/cli/testdata/script/*.txtar"} {
		names, _ := filepath.Glob(Root(pattern))
		Equal(t, pattern+" matches a file", true, len(names) > 0)
		for _, name := range names {
			if strings.HasPrefix(filepath.Base(name), "check_") {
				continue // those are repositories, whose files are not applied as they stand
			}
			if data := []byte(File(t, name)); filepath.Ext(name) == ".txtar" {
				files = append(files, txtar.Parse(data).Files...)
			} else {
				files = append(files, txtar.File{Name: filepath.Base(name), Data: data})
			}
		}
	}
	return files
}

func TestCheckGivesTheWebhooksFindings(t *testing.T) {
	u := env.User(t)
	nodes := Write(t, u.NodesFile())
	var stored []string
	compared := 0
	for _, file := range fixtures(t) {
		if strings.HasPrefix(file.Name, "unapplied/") {
			continue // no cluster of today gets these as they stand
		}
		documents, _ := manifest.Read(file.Name, bytes.NewReader(file.Data)) // what is not YAML reaches no webhook
		for _, d := range documents {
			kind, isJudged := adapters.Find((&unstructured.Unstructured{Object: d.Object()}).GroupVersionKind())
			if !isJudged {
				continue
			}
			compared++
			if kind.Namespaced {
				u.CheckAgrees(file.Name, d.Object(), u.Tries(d.Object()), append(stored, "--nodes-file", nodes)...)
				continue
			}
			// A template is stored for the instances after it, unless an earlier one has its name.
			taken := u.Reads(d.Object()).Err == nil
			u.CheckAgrees(file.Name, d.Object(), u.Tries(d.Object()))
			if !taken && u.Creates(d.Object()).Err == nil {
				stored = append(stored, Write(t, d.Object()))
				defer u.Deletes(d.Object())
			}
		}
	}
	Equal(t, "at least a dozen objects were compared", true, compared >= 12)
}

func TestCheckWithDryRunAsksTheCluster(t *testing.T) {
	unmounted := adaptive(t, "$pod.containers[0].volumeMounts: [{name: gone, mountPath: /a}]")
	Contains(t, gantry(t, env.User(t), 1, unmounted, "check", "--dry-run", "-"), "[preflight.pod]")
}
