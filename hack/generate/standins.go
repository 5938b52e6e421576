package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/gantry-admission/gantry/internal/adapters"
)

const openCRD = `# A stand-in that accepts any fields. List some in its schema, and gantry check holds a manifest to them.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %[1]s.%[2]s
spec:
  group: %[2]s
  names: {kind: %[3]s, plural: %[1]s}
  scope: %[4]s
  versions:
  - name: %[5]s
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

// addMissingCRDs gives a new kind of the table its stand-in.
func addMissingCRDs(root string) error {
	for _, kind := range adapters.All {
		resource, _ := meta.UnsafeGuessKindToResource(kind.GroupVersionKind)
		file := filepath.Join(root, "config/crd", kind.Group+"_"+resource.Resource+".yaml")
		if _, err := os.Stat(file); !errors.Is(err, os.ErrNotExist) {
			continue
		}
		scope := "Cluster"
		if kind.Namespaced {
			scope = "Namespaced"
		}
		if err := os.WriteFile(file, fmt.Appendf(nil, openCRD, resource.Resource, kind.Group, kind.Kind, scope, kind.Version), 0o644); err != nil {
			return err
		}
	}
	return nil
}
