package custom

import (
	"maps"

	"github.com/google/cel-go/common/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// The variables of an expression.
const (
	VarObject    = "object"
	VarOldObject = "oldObject"
	VarRequest   = "request"
	VarNamespace = "namespaceObject"
	VarImages    = "images"
	VarFacts     = "facts"
	VarPods      = "pods"
	VarRun       = "run"
)

// Unknown stands for a value that cannot be told. An expression that needs it neither holds nor fails.
var Unknown = types.NewUnknown(0, nil)

// View is an object as it would run on one kind of cluster.
type View struct {
	// Elsewhere names the clusters, as in "on gcp/*", where they are not the one that the object would run on today.
	Elsewhere string
	// DeniesOnly says that the object has nodes of another kind, so that a warning about this one is noise.
	DeniesOnly bool
	// Object has its overrides resolved.
	Object map[string]any
	Images []string
	// Facts are those of the clusters that the view stands for. What they differ in is unknown.
	Facts []fleet.Facts
	// WorkloadKind is as a condition has it.
	WorkloadKind string
	// Pods, Nodes and GPUs are those of one job, and nil where they are unknown.
	Pods        []*corev1.Pod
	Nodes, GPUs *int64
	// FactsGap and RunGap say why something of the facts, or of the job, is unknown.
	FactsGap, RunGap finding.Gap
}

// Variables are the values that an expression reads, by name.
type Variables map[string]any

// With returns the variables of a request and those of a view together.
func (vars Variables) With(view View) Variables {
	all := maps.Clone(vars)
	all[VarObject] = view.Object
	all[VarImages] = append([]string{}, view.Images...)
	all[VarFacts] = commonFacts(view.Facts, view.WorkloadKind)
	all[VarRun] = map[string]any{"nodes": orUnknown(view.Nodes), "gpus": orUnknown(view.GPUs)}
	all[VarPods] = podValues(view.Pods)
	return all
}

// WithUnknown returns the variables with each of some texts as [Unknown], wherever it stands.
func (vars Variables) WithUnknown(texts sets.Set[string]) Variables {
	if len(texts) == 0 {
		return vars
	}
	return withUnknown(map[string]any(vars), texts).(map[string]any)
}

func withUnknown(value any, texts sets.Set[string]) any {
	switch value := value.(type) {
	case map[string]any:
		replaced := make(map[string]any, len(value))
		for key, child := range value {
			replaced[key] = withUnknown(child, texts)
		}
		return replaced
	case []any:
		return listWithUnknown(value, texts)
	case []string:
		return listWithUnknown(value, texts)
	case string:
		if texts.Has(value) {
			return Unknown
		}
	}
	return value
}

func listWithUnknown[T any](items []T, texts sets.Set[string]) []any {
	replaced := make([]any, len(items))
	for i, item := range items {
		replaced[i] = withUnknown(item, texts)
	}
	return replaced
}

func orUnknown(number *int64) any {
	if number == nil {
		return Unknown
	}
	return *number
}

func podValues(pods []*corev1.Pod) any {
	if pods == nil {
		return Unknown
	}
	values := make([]any, len(pods))
	for i, pod := range pods {
		values[i], _ = runtime.DefaultUnstructuredConverter.ToUnstructured(pod) // a pod always converts
	}
	return values
}

func commonFacts(clusters []fleet.Facts, workloadKind string) map[string]any {
	common := map[string]any{"workloadKind": workloadKind}
	for name, read := range factFields {
		common[name] = Unknown
		for i, facts := range clusters {
			if i > 0 && read(facts) != common[name] {
				common[name] = Unknown
				break
			}
			common[name] = read(facts)
		}
	}
	return common
}

var factFields = map[string]func(fleet.Facts) any{
	"platform":        func(f fleet.Facts) any { return f.Platform },
	"gpuArchitecture": func(f fleet.Facts) any { return f.Architecture },
	"fabric":          func(f fleet.Facts) any { return f.Fabric },
	"topologyMode":    func(f fleet.Facts) any { return f.TopologyMode },
	"domainCount":     func(f fleet.Facts) any { return int64(f.DomainCount) },
}
