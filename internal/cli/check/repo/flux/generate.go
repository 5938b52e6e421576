package flux

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/fluxcd/pkg/kustomize"
	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/types"
)

// Artifact is the part of a repository that source-controller hands on.
type Artifact struct{ ignored gitignore.Matcher }

// NewArtifact takes the top of a repository, and the spec.ignore of its GitRepository.
func NewArtifact(root, ignore string) Artifact {
	root, _ = filepath.Abs(root)
	domain := segments(root)
	patterns, _ := sourceignore.LoadIgnorePatterns(root, domain) // a folder that cannot be opened is reported by the walk
	patterns = append(patterns, sourceignore.ReadPatterns(strings.NewReader(ignore), domain)...)
	return Artifact{ignored: sourceignore.NewDefaultMatcher(patterns, domain)}
}

// Lacks reports a file or a folder that is left out.
func (a Artifact) Lacks(path string, isFolder bool) bool {
	path, _ = filepath.Abs(path)
	return a.ignored.Match(segments(path), isFolder)
}

func segments(path string) []string { return strings.Split(path, string(os.PathSeparator)) }

// NoManifestError is for a YAML file at which Flux stops, in a folder that has no kustomization.
type NoManifestError struct{ File string }

func (e *NoManifestError) Error() string { return e.File + " is not a Kubernetes manifest" }

var undecodable = regexp.MustCompile(`failed to decode Kubernetes YAML from (.+?\.ya?ml): `)

// Generate returns the kustomization that Flux builds for a folder: its own, or else one of all its files, with the object's settings.
func (a Artifact) Generate(object map[string]any, folder string, hasOwn bool) (spec types.Kustomization, _ error) {
	generator := kustomize.NewGenerator("", unstructured.Unstructured{Object: object})
	if !hasOwn {
		generator = kustomize.NewGeneratorWithIgnore("", a.leftOutBelow(folder), unstructured.Unstructured{Object: object})
	}
	text, _, _, err := generator.GenerateManifest(folder)
	if err == nil {
		err = spec.Unmarshal(text)
	}
	if err == nil {
		spec.FixKustomization()
		return spec, nil
	}
	if match := undecodable.FindStringSubmatch(err.Error()); match != nil {
		return spec, &NoManifestError{File: match[1]}
	}
	return spec, errors.New("its patches, images or components are malformed, or the folder's kustomization is") // the library's error may quote a patch
}

var globCharacters = regexp.MustCompile(`[\\*?\[ ]`)

// leftOutBelow returns a pattern for each path that the artifact lacks. The generator itself reads no .sourceignore above its folder.
func (a Artifact) leftOutBelow(folder string) string {
	var patterns strings.Builder
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return nil //nolint:nilerr // the generator reports it
		}
		isSpecial := entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0
		if isSpecial || a.Lacks(filepath.Join(folder, name), entry.IsDir()) {
			patterns.WriteString("/" + globCharacters.ReplaceAllString(name, `\$0`) + "\n")
		}
		if entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return patterns.String()
}
