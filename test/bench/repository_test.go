package bench

import (
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

var repository = flag.String("repository", "", "a clone for BenchmarkRepository to check")

// BenchmarkRepository checks a whole folder. Its rival pipes each root's build into kubeconform,
// and has less to do: it gets no schemas, and no root with a part that would have to be fetched.
func BenchmarkRepository(b *testing.B) {
	if *repository == "" {
		b.Fatal("name a clone with -repository, such as one of kubeflow/manifests")
	}
	NoError(b, harness.Make("build", "bin/kubeconform", "bin/kustomize"))
	roots := localRoots(b, *repository)
	b.Setenv("HTTPS_PROXY", "http://127.0.0.1:1") // so that kustomize fetches nothing, whatever field names a URL
	b.Setenv("HTTP_PROXY", "http://127.0.0.1:1")
	b.Setenv("GIT_ALLOW_PROTOCOL", "none")
	noSchemas := filepath.Join(b.TempDir(), "{{.ResourceKind}}.json")
	compare(b,
		way{name: "kustomize", create: func() {
			const pipe = `"$1" build "$2" | "$3" -summary -ignore-missing-schemas -schema-location "$4"`
			for _, root := range roots {
				output, _ := exec.Command("sh", "-c", pipe, "sh", Root("bin", "kustomize"), root, Root("bin", "kubeconform"), noSchemas).Output() // a repository may have faults
				Contains(b, string(output), "Summary:")
			}
		}},
		way{name: "gantry", create: func() {
			output, _ := exec.Command(Root("bin", "gantry"), "check", *repository).Output()
			Contains(b, string(output), "Checked")
		}},
	)
	b.ReportMetric(float64(len(roots)), "roots")
}

// localRoots returns the kustomizations that no other uses, and whose parts are all on disk.
func localRoots(b *testing.B, top string) (roots []string) {
	parts, used := map[string][]string{}, sets.New[string]()
	var candidates []string
	NoError(b, filepath.WalkDir(top, func(name string, _ fs.DirEntry, err error) error {
		var k types.Kustomization
		if err != nil || !slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(name)) || k.Unmarshal([]byte(File(b, name))) != nil {
			return err
		}
		k.FixKustomization()
		folder := filepath.Dir(name)
		for _, entry := range slices.Concat(k.Resources, k.Components, k.Generators, k.Transformers) {
			parts[folder] = append(parts[folder], filepath.Join(folder, entry))
		}
		used.Insert(parts[folder]...)
		if k.Kind != types.ComponentKind {
			candidates = append(candidates, folder)
		}
		return nil
	}))
	var isMissing func(path string) bool
	isMissing = func(path string) bool {
		_, err := os.Stat(path)
		return err != nil || slices.ContainsFunc(parts[path], isMissing)
	}
	return slices.DeleteFunc(candidates, func(folder string) bool { return used.Has(folder) || isMissing(folder) })
}
