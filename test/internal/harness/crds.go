package harness

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	"github.com/gantry-admission/gantry/internal/testkit"
)

// KAIQueueCRD stands in for that of KAI's queues.
const KAIQueueCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: queues.scheduling.run.ai}, spec: {
  group: scheduling.run.ai, scope: Cluster, names: {kind: Queue, plural: queues},
  versions: [{name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`

// StandIns returns the stand-in CRDs.
func StandIns() []*apiextensionsv1.CustomResourceDefinition {
	crds, err := sandbox.StandInCRDs()
	if err != nil {
		panic(err)
	}
	return crds
}

// WithCRDs adds the CRDs of the files that match a pattern, in place of any of the same name.
func WithCRDs(crds []*apiextensionsv1.CustomResourceDefinition, pattern string) []*apiextensionsv1.CustomResourceDefinition {
	files, _ := filepath.Glob(pattern)
	byName := map[string]int{}
	for i, crd := range crds {
		byName[crd.Name] = i
	}
	for _, file := range files {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		data, err := os.ReadFile(file)
		err = errors.Join(err, yaml.Unmarshal(data, crd))
		if err != nil {
			panic(err)
		}
		if i, ok := byName[crd.Name]; ok {
			crds[i] = crd
		} else {
			crds = append(crds, crd)
		}
	}
	return crds
}

// ReportCRDs returns the folder of those that the audit writes to.
func ReportCRDs() string {
	return filepath.Join(ModuleDir(testkit.Root(), "github.com/openreports/reports-api"), "config", "crd")
}

// ModuleDir returns where a module that the one in dir depends on is unpacked.
func ModuleDir(dir, module string) string {
	cmd := exec.CommandContext(context.Background(), "go", "mod", "download", "-json", module)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	output, err := cmd.Output()
	var downloaded struct{ Dir string }
	err = errors.Join(err, json.Unmarshal(output, &downloaded))
	if err != nil {
		panic(err)
	}
	return downloaded.Dir
}
