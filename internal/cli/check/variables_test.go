package check

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/internal/policy"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestANamespaceThatAScriptFillsInIsSharedOnlyWithinAFolder(t *testing.T) {
	const (
		secret = "{apiVersion: v1, kind: Secret, metadata: {name: hub}, stringData: {other: a}}"
		pod    = `{apiVersion: v1, kind: Pod, metadata: {name: run}, spec: {containers: [{name: a, image: "ghcr.io/acme/a:1.0",
  resources: {limits: {nvidia.com/gpu: 1}}, env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: hub, key: token}}}]}]}}`
	)
	for name, c := range map[string]struct {
		namespace, secretFile string
		findings              int
	}{
		"unknown, in the same folder":  {"${NAMESPACE}", "train/secret.yaml", 1},
		"unknown, in another folder":   {"${NAMESPACE}", "serve/secret.yaml", 0},
		"a default, in another folder": {"${NAMESPACE:=vision}", "serve/secret.yaml", 1},
		"written, in another folder":   {"vision", "serve/secret.yaml", 1},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			for file, text := range map[string]string{"train/pod.yaml": pod, c.secretFile: secret} {
				object := Object(t, text)
				Set(object, "metadata.namespace", c.namespace)
				path := filepath.Join(root, file)
				NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
				NoError(t, os.WriteFile(path, []byte(YAML(t, object)), 0o600))
			}
			input, err := repo.Read(repo.Input{Paths: []string{root}})
			NoError(t, err)
			checker := &Checker{Cluster: Cluster{Policy: policy.Default(adapters.Rules())}, Namespace: "default"}
			results, err := checker.Run(t.Context(), input)
			NoError(t, err)
			Equal(t, "objects judged", 1, len(results))
			Equal(t, "findings", c.findings, len(results[0].Findings))
		})
	}
}
