package snapshot

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/pools"
	"github.com/gantry-admission/gantry/internal/queue"
)

// listedKind is one of which a snapshot has every object.
type listedKind struct {
	kind schema.GroupKind
	trim func(*unstructured.Unstructured) map[string]any
}

func listed(kind string, trim func(*unstructured.Unstructured) map[string]any) listedKind {
	return listedKind{kind: schema.ParseGroupKind(kind), trim: trim}
}

var listedKinds = []listedKind{
	listed("Namespace", keeping()),
	listed("ServiceAccount", keeping()),
	listed("ConfigMap", withOnlyKeys),
	listed("ResourceQuota", keeping("spec")),
	listed("LimitRange", keeping("spec")),
	listed("PriorityClass.scheduling.k8s.io", keeping("value", "globalDefault", "preemptionPolicy")),
	listed("RuntimeClass.node.k8s.io", keeping("handler", "overhead", "scheduling")),
	listed("ResourceClaimTemplate.resource.k8s.io", keeping("spec.spec.devices.requests", "spec.spec.devices.constraints")),
	listed("DaemonSet.apps", withOnlyRoom),

	listed("StorageClass.storage.k8s.io", keeping("provisioner", "volumeBindingMode", "allowedTopologies")),
	listed("CSIDriver.storage.k8s.io", keeping("spec.attachRequired")),
	listed("PersistentVolumeClaim", keeping("spec", "status.phase")),
	listed("PersistentVolume", withoutAddress),

	listed("LocalQueue.kueue.x-k8s.io", keeping("spec")),
	listed("ClusterQueue.kueue.x-k8s.io", withCondition("Active")),
	listed("AdmissionCheck.kueue.x-k8s.io", withCondition("Active")),
	listed("Cohort.kueue.x-k8s.io", keeping("spec")),
	listed("ResourceFlavor.kueue.x-k8s.io", keeping("spec")),
	listed("Topology.kueue.x-k8s.io", keeping("spec")),
	listed("ProvisioningRequestConfig.kueue.x-k8s.io", keeping("spec")),
	listed("WorkloadPriorityClass.kueue.x-k8s.io", keeping("value")),
	listed("Queue.scheduling.run.ai", keeping("spec")),
	listed("Queue.scheduling.volcano.sh", keeping("spec", "status.state")),

	listed("NodePool.karpenter.sh", withCondition("Ready")),
	listed("NodeOverlay.karpenter.sh", keeping()),
	listed("ComputeClass.cloud.google.com", keeping("spec")),

	listed("TrainingRuntime.trainer.kubeflow.org", keeping("spec")),
	listed("ClusterTrainingRuntime.trainer.kubeflow.org", keeping("spec")),
	listed("LogProfile.nvcre.nvidia.com", keeping()),
	listed("EngramTemplate.catalog.bubustack.io", keeping("spec")),
	listed("ImpulseTemplate.catalog.bubustack.io", keeping("spec")),
}

// servedKinds show that a scheduler is installed.
var servedKinds = []schema.GroupKind{{Group: "scheduling.volcano.sh", Kind: "PodGroup"}, {Group: "scheduling.x-k8s.io", Kind: "PodGroup"}}

// withCondition keeps the spec, and one condition without its times.
func withCondition(name string) func(*unstructured.Unstructured) map[string]any {
	return func(object *unstructured.Unstructured) map[string]any {
		kept := keeping("spec")(object)
		for _, condition := range untyped.ObjectsAt(object.Object, "status", "conditions") {
			if condition["type"] != name {
				continue
			}
			steady := withOnly(condition, "type", "status", "reason", "message")
			if generation, isObserved := condition["observedGeneration"]; isObserved {
				steady["observedGeneration"], untyped.Child(kept, "metadata")["generation"] = generation, object.GetGeneration()
			}
			untyped.Child(kept, "status")["conditions"] = []any{steady}
		}
		return kept
	}
}

// withOnlyKeys keeps no value of a ConfigMap. Of Kueue's and the Cluster Autoscaler's it adds the settings that are read.
func withOnlyKeys(configMap *unstructured.Unstructured) map[string]any {
	kept := withMetadata(configMap)
	delete(untyped.Child(kept, "metadata"), "labels")
	for _, section := range []string{"data", "binaryData"} {
		for key := range fieldpath.At[map[string]any](configMap.Object, section) {
			untyped.Child(kept, "data")[key] = ""
		}
	}
	for _, settingsOf := range []func(*unstructured.Unstructured) (string, map[string]any){queue.KueueSettings, pools.AutoscalerSettings} {
		if key, settings := settingsOf(configMap); settings != nil {
			untyped.Child(kept, cluster.SettingsKey)[key] = settings
		}
	}
	return kept
}

// withOnlyRoom keeps what says on which nodes a DaemonSet's pods run, and what they take there.
func withOnlyRoom(set *unstructured.Unstructured) map[string]any {
	spec := fieldpath.At[map[string]any](set.Object, "spec", "template", "spec")
	kept := withMetadata(set)
	delete(untyped.Child(kept, "metadata"), "labels")
	pod := withOnly(spec, "nodeSelector", "affinity", "tolerations", "overhead", "resources")
	for _, list := range []string{"initContainers", "containers"} {
		if containers := untyped.ObjectsAt(spec, list); len(containers) > 0 {
			pod[list] = eachWithOnly(containers, "name", "resources", "restartPolicy")
		}
	}
	untyped.Child(kept, "spec", "template")["spec"] = pod
	return kept
}

// withoutAddress keeps the type of a volume's source, and not where that is or how it is opened.
func withoutAddress(volume *unstructured.Unstructured) map[string]any {
	kept := keeping("spec.capacity", "spec.accessModes", "spec.storageClassName", "spec.volumeMode", "spec.nodeAffinity", "spec.volumeAttributesClassName",
		"spec.claimRef.namespace", "spec.claimRef.name", "spec.csi.driver", "status.phase")(volume)
	for key, value := range fieldpath.At[map[string]any](volume.Object, "spec") {
		if _, isSource := value.(map[string]any); isSource {
			untyped.Child(kept, "spec", key)
		}
	}
	return kept
}
