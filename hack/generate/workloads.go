package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/workload"
)

//go:embed workloads.yaml.tmpl
var workloadWebhooks string

// hook is the webhook of one kind. Templates is a list of its pod templates, in CEL.
type hook struct{ Name, Group, Version, Resource, Templates string }

// writeWorkloadWebhooks gives each kind a webhook of its own, since each has its templates elsewhere.
func writeWorkloadWebhooks(file string) error {
	var hooks []hook
	for _, kind := range adapters.All {
		if kind.Templated == nil {
			continue
		}
		var lists []string
		for _, pattern := range kind.Templated.Templates {
			lists = append(lists, listInCEL("object", pattern.Keys()))
		}
		resource, _ := meta.UnsafeGuessKindToResource(kind.GroupVersionKind)
		hooks = append(hooks, hook{
			Name: strings.ToLower(kind.Kind), Group: kind.Group, Version: kind.Version, Resource: resource.Resource, Templates: strings.Join(lists, " +\n        "),
		})
	}
	var text bytes.Buffer
	err := template.Must(template.New("").Parse(workloadWebhooks)).Execute(&text, map[string]any{
		"Kinds": hooks, "Path": adapters.WorkloadPath, "TimeoutSeconds": adapters.WorkloadTimeout.Seconds(), "DryRunManager": cluster.DryRunManager,
		"Shares": "'" + strings.Join(workload.GPUShares, "', '") + "'", "ImplicitDRAPrefix": workload.ImplicitDRAPrefix,
	})
	if err != nil {
		return err
	}
	return os.WriteFile(file, text.Bytes(), 0o644)
}

// listInCEL returns the list of the fields that some keys lead to. At most one of those stands for several.
func listInCEL(root string, keys []string) string {
	i := slices.IndexFunc(keys, func(key string) bool { return key == fieldpath.EachItem || key == fieldpath.EachEntry })
	switch {
	case i < 0:
		return "[" + fieldInCEL(root, keys, "{}") + "]"
	case keys[i] == fieldpath.EachItem:
		return fmt.Sprintf("%s.map(item, %s)", fieldInCEL(root, keys[:i], "[]"), fieldInCEL("item", keys[i+1:], "{}"))
	}
	entry := root + "." + strings.Join(keys[:i], ".") + "[key]"
	return fmt.Sprintf("%s.map(key, %s)", fieldInCEL(root, keys[:i], "{}"), fieldInCEL(entry, keys[i+1:], "{}"))
}

func fieldInCEL(root string, keys []string, otherwise string) string {
	if len(keys) == 0 {
		return root
	}
	return fmt.Sprintf("%s.?%s.orValue(%s)", root, strings.Join(keys, ".?"), otherwise)
}
