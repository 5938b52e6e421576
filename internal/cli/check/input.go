package check

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/kinds"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Read returns the objects of files, of the YAML and JSON files in folders, and
// of stdin for "-". It reports every file that cannot be read, not only the first.
func Read(paths []string, stdin io.Reader) ([]manifest.Document, error) {
	var all []manifest.Document
	var errs []error
	seen := map[string]bool{}
	read := func(name string) {
		if !seen[name] {
			documents, err := manifest.ReadFile(name, stdin)
			all, errs, seen[name] = append(all, manifest.Flatten(documents)...), append(errs, err), true
		}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			read(filepath.Clean(path))
			continue
		}
		errs = append(errs, fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
				return fs.SkipDir
			case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
				read(filepath.Join(path, name))
			}
			return nil
		}))
	}
	return slices.DeleteFunc(all, func(d manifest.Document) bool { return d.Object() == nil }), errors.Join(errs...)
}

// AddCRDs puts the CRDs among the documents in a set.
func AddCRDs(set *crd.Set, documents []manifest.Document) (added int, _ error) {
	for _, d := range documents {
		if d.Kind() != "CustomResourceDefinition" {
			continue
		}
		definition := &apiextensionsv1.CustomResourceDefinition{}
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(d.Object(), definition)
		if err == nil {
			err = set.Add(definition)
		}
		if err != nil {
			return added, d.Errorf("", "%v", err)
		}
		added++
	}
	return added, nil
}

// subject is a document that the engine judges.
type subject struct {
	manifest.Document
	identity
}

type identity struct {
	kind            schema.GroupVersionKind
	namespace, name string
}

// subjects skips other projects' kinds, Argo's Workflow too.
func subjects(documents []manifest.Document, namespace string) (found []subject, _ error) {
	var errs []error
	for _, d := range documents {
		object := unstructured.Unstructured{Object: d.Object()}
		kind, isJudged := kinds.Find(object.GroupVersionKind())
		if !isJudged {
			errs = append(errs, Misnamed(d))
			continue
		}
		id := identity{kind: kind.GroupVersionKind, name: object.GetName()}
		if kind.Namespaced {
			id.namespace = cmp.Or(object.GetNamespace(), namespace)
		}
		found = append(found, subject{Document: d, identity: id})
	}
	return found, errors.Join(errs...)
}

// Misnamed returns an error for a document that is meant as a kind that Gantry
// judges, but would pass for another project's through a slip in its apiVersion or kind.
func Misnamed(d manifest.Document) error {
	like := func(word, meant string) bool { return word == meant || finding.Nearest(word, []string{meant}) != "" }
	if _, isJudged := kinds.Find(nvcre.WorkflowKind.GroupVersion().WithKind(d.Kind())); isJudged && d.Group() == "cre.nvidia.com" {
		return d.Errorf("apiVersion", "the group cre.nvidia.com was renamed; write apiVersion: %s", nvcre.WorkflowKind.GroupVersion())
	}
	// Trainer's kinds are left out, since it has had other groups and may have other versions.
	ours := slices.DeleteFunc(slices.Clone(kinds.All), func(kind kinds.Kind) bool { return kind.OptIn })
	ourGroup := slices.ContainsFunc(ours, func(kind kinds.Kind) bool { return like(d.Group(), kind.Group) })
	for _, kind := range ours {
		field := "apiVersion"
		if d.APIVersion() == kind.GroupVersion().String() {
			field = "kind"
		}
		exact := field == "kind" && d.Kind() == kind.Kind
		if !exact && like(d.Kind(), kind.Kind) && (ourGroup || d.APIVersion() == "") {
			return d.Errorf(field, "no cluster serves this; write apiVersion: %s and kind: %s", kind.GroupVersion(), kind.Kind)
		}
	}
	return nil
}
