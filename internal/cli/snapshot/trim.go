package snapshot

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// keeping returns a function that cuts an object down to its metadata and some fields.
func keeping(paths ...string) func(*unstructured.Unstructured) map[string]any {
	return func(object *unstructured.Unstructured) map[string]any {
		kept := withMetadata(object)
		for _, path := range paths {
			keys := strings.Split(path, ".")
			if value := fieldpath.At[any](object.Object, keys...); value != nil {
				untyped.Child(kept, keys[:len(keys)-1]...)[keys[len(keys)-1]] = withoutSecrets(value, "")
			}
		}
		return kept
	}
}

func withMetadata(object *unstructured.Unstructured) map[string]any {
	metadata := withOnly(fieldpath.At[map[string]any](object.Object, "metadata"), "name", "namespace", "labels", "deletionTimestamp")
	if annotations := settingsAmong(fieldpath.At[map[string]any](object.Object, "metadata", "annotations")); len(annotations) > 0 {
		metadata["annotations"] = annotations
	}
	return map[string]any{"apiVersion": object.GetAPIVersion(), "kind": object.GetKind(), "metadata": metadata}
}

// setting matches the annotations that say where or whether pods run. Any other may hold a secret, as kubectl's copy of a manifest does.
var setting = regexp.MustCompile(`^(([a-z.]+\.)?(x-k8s\.io|sigs\.k8s\.io|volcano\.sh|run\.ai|kubeflow\.org)/|gpu-(fraction|memory)$|` +
	`(scheduler\.alpha|storageclass(\.beta)?|volume\.beta|container\.apparmor\.security\.beta)\.kubernetes\.io/)`)

func settingsAmong(annotations map[string]any) map[string]any {
	kept := maps.Clone(annotations)
	maps.DeleteFunc(kept, func(key string, _ any) bool { return !setting.MatchString(key) })
	return kept
}

func withOnly(fields map[string]any, keys ...string) map[string]any {
	kept := maps.Clone(fields)
	maps.DeleteFunc(kept, func(key string, _ any) bool { return !slices.Contains(keys, key) })
	return kept
}

func eachWithOnly(items []map[string]any, keys ...string) (kept []any) {
	for _, item := range items {
		kept = append(kept, withOnly(item, keys...))
	}
	return kept
}

const (
	hidden = "..."
	// maxPlainValue is the length up to which a variable's value is taken for a setting, such as 1 or INFO.
	maxPlainValue = 5
)

// credential matches an argument that has one, or that is the flag before one.
var credential = regexp.MustCompile(`(?i)password|passwd|secret|token|credential|api[-_]?key|access[-_]?key|bearer|://[^/\s@]+@`)

// withoutSecrets returns a copy of the value of a field, without the texts in which a runtime or a template may hold a secret.
func withoutSecrets(value any, key string) any {
	switch value := value.(type) {
	case map[string]any:
		if key == "annotations" {
			return settingsAmong(value)
		}
		kept := make(map[string]any, len(value))
		for name, child := range value {
			kept[name] = withoutSecrets(child, name)
		}
		if text, _ := value["value"].(string); (key == "env" || key == "httpHeaders") && len(text) > maxPlainValue {
			kept["value"] = hidden
		}
		return kept
	case []any:
		kept := make([]any, len(value))
		follows := false
		for i, item := range value {
			text, _ := item.(string)
			isCredential := (key == "args" || key == "command") && credential.MatchString(text)
			kept[i] = withoutSecrets(item, key)
			if isCredential || follows {
				kept[i] = hidden
			}
			follows = isCredential && strings.HasPrefix(text, "-") && !strings.Contains(text, "=")
		}
		return kept
	}
	return value
}
