package queue

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Kueue's configuration says which workloads it takes, and which of their resources it counts.

const (
	configName = "kueue-manager-config"
	configKey  = "controller_manager_config.yaml"
)

// kueueNamespaces are where Kueue's manifests, its chart and OpenShift's operator put it.
var kueueNamespaces = []string{"kueue-system", "openshift-kueue-operator"}

// kueueConfig holds for v1beta1 and v1beta2.
type kueueConfig struct {
	ManageJobsWithoutQueueName   bool                  `json:"manageJobsWithoutQueueName"`
	ManagedJobsNamespaceSelector *metav1.LabelSelector `json:"managedJobsNamespaceSelector"`
	Integrations                 *struct {
		Frameworks []string `json:"frameworks"`
	} `json:"integrations"`
	Resources struct {
		ExcludeResourcePrefixes []string         `json:"excludeResourcePrefixes"`
		Transformations         []transformation `json:"transformations"`
		QuotaCheckStrategy      string           `json:"quotaCheckStrategy"`
	} `json:"resources"`
	FairSharing *struct{} `json:"fairSharing"`
}

// transformation turns a request into others, such as credits.
type transformation struct {
	Input      corev1.ResourceName `json:"input"`
	Strategy   string              `json:"strategy"`
	MultiplyBy corev1.ResourceName `json:"multiplyBy"`
	Outputs    corev1.ResourceList `json:"outputs"`
}

// readConfig returns nil where there is none in the usual places, or it cannot be read.
func (c *checker) readConfig() (config *kueueConfig, isUnreadable bool) {
	for _, namespace := range kueueNamespaces {
		configMap, err := c.cluster.Get(c.ctx, schema.GroupKind{Kind: "ConfigMap"}, namespace, configName)
		if err != nil {
			isUnreadable = isUnreadable || workload.IsUnreadable(err)
			continue
		}
		config = parseConfig(configMap)
		return config, config == nil
	}
	return nil, isUnreadable
}

func parseConfig(configMap map[string]any) *kueueConfig {
	fields, err := fieldpath.ParseYAML(fieldpath.At[string](configMap, "data", configKey))
	document, isDocument := fields.(map[string]any)
	config := &kueueConfig{}
	if err != nil || !isDocument || untyped.Convert(document, config) != nil {
		return nil
	}
	return config
}

// KueueSettings returns the key of Kueue's configuration and the fields that are read there. It returns nil for any other ConfigMap.
func KueueSettings(configMap *unstructured.Unstructured) (key string, settings map[string]any) {
	if configMap.GetName() != configName {
		return "", nil
	}
	if config := parseConfig(configMap.Object); config != nil {
		settings = untyped.From(config)
	}
	return configKey, settings
}

// KueueDeployment returns nil where it is not in its usual place, or cannot be read.
func KueueDeployment(ctx context.Context, from cluster.Reader) map[string]any {
	deployment, _ := from.Get(ctx, schema.GroupKind{Group: "apps", Kind: "Deployment"}, kueueNamespaces[0], "kueue-controller-manager")
	return deployment
}

// integrates reports whether one of some integrations is on. A configuration that lists none says nothing of them.
func (k *kueueConfig) integrates(integrations []string) bool {
	return k.Integrations == nil || slices.ContainsFunc(integrations, func(name string) bool { return slices.Contains(k.Integrations.Frameworks, name) })
}

// count returns a pod's requests as Kueue counts them. The configuration may be nil.
func (k *kueueConfig) count(requests hardware.Amounts) hardware.Amounts {
	if k == nil {
		return requests
	}
	maps.DeleteFunc(requests, func(name corev1.ResourceName, _ int64) bool {
		isExcluded := func(prefix string) bool { return strings.HasPrefix(string(name), prefix) }
		return name != corev1.ResourcePods && slices.ContainsFunc(k.Resources.ExcludeResourcePrefixes, isExcluded)
	})
	counted := maps.Clone(requests)
	for _, t := range k.Resources.Transformations {
		if t.Strategy == "Replace" {
			delete(counted, t.Input)
		}
	}
	for _, t := range k.Resources.Transformations {
		counted.Add(t.outputsOf(requests))
	}
	return counted
}

func (t transformation) outputsOf(requests hardware.Amounts) hardware.Amounts {
	input := float64(requests[t.Input])
	if factor, isRequested := requests[t.MultiplyBy]; isRequested {
		input *= float64(factor) / 1000
	}
	outputs := hardware.Amounts{}
	for name, factor := range t.Outputs {
		if amount := input * factor.AsApproximateFloat64(); amount > 0 {
			outputs[name] = int64(math.Round(min(amount, hardware.MaxAmount)))
		}
	}
	return outputs
}

// checkRelease reads Kueue's release from the tag of its image. Where that cannot be told, nothing is held against the workload.
func (c *checker) checkRelease() []finding.Finding {
	if c.Queue.CheckRelease == nil {
		return nil
	}
	for _, container := range untyped.ObjectsAt(KueueDeployment(c.ctx, c.cluster), "spec", "template", "spec", "containers") {
		_, tag, _ := strings.Cut(fieldpath.At[string](container, "image"), "/kueue:")
		if release, err := version.ParseGeneric(tag); err == nil {
			return c.Queue.CheckRelease(c.ctx, c.cluster, release)
		}
	}
	return nil
}
