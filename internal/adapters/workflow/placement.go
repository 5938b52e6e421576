package workflow

// The controller steers a job to its nodes through a runtime patch of its own.

import (
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

const (
	patchManager = nvcre.Group + "/controller"
	workerJob    = "node"
)

var patchedJobsPath = []string{"trainingRuntimeSpec", "template", "spec", "replicatedJobs"}

// placedJobs names the replicated jobs that the controller confines to the
// target nodes: those in any runtime patch, or else "node".
func placedJobs(trainJob map[string]any) []string {
	var jobs []string
	for _, patch := range fieldpath.At[[]any](trainJob, "runtimePatches") {
		fields, _ := patch.(map[string]any)
		for _, job := range fieldpath.At[[]any](fields, patchedJobsPath...) {
			fields, _ := job.(map[string]any)
			if name := fieldpath.At[string](fields, "name"); !slices.Contains(jobs, name) && len(jobs) < maxPlacedJobs {
				jobs = append(jobs, name)
			}
		}
	}
	if jobs == nil {
		return []string{workerJob}
	}
	return jobs
}

// maxPlacedJobs is one more than Trainer allows in a patch, which the dry-run then reports.
const maxPlacedJobs = 101

// place adds the controller's patch to a TrainJob's spec, and says what it has done.
func place(trainJob map[string]any, orchestration nvcre.Orchestration, nodes chosenNodes, selection *fleet.Selection, jobName string) workload.Placement {
	placement := workload.Placement{Pinned: orchestration.Placement != nvcre.Unpinned, Groups: nodes.Groups, PodSets: placedJobs(trainJob)}
	hostnames := ptr.Deref(orchestration.Target, fleet.Target{}).NodeNames
	if placement.Pinned {
		hostnames = nodes.firstGroupNames()
	}
	placement.Terms = affinity(orchestration, hostnames, selection)
	tolerated := tolerations(orchestration, slices.Contains(placement.PodSets, "launcher"))
	if len(tolerated) > 0 {
		placement.TolerationsPath = targetPath.Child("taintSelectors")
	}

	patch := item(trainJob, "manager", patchManager, "runtimePatches")
	required := untyped.From(&corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: placement.Terms}},
	}})
	for _, name := range placement.PodSets {
		template := untyped.Child(item(patch, "name", name, patchedJobsPath...), "template", "spec", "template")
		if name == workerJob {
			untyped.Child(template, "metadata", "labels")[labelJob] = jobName
		}
		pod := untyped.Child(template, "spec")
		if len(placement.Terms) > 0 {
			untyped.Child(pod, "affinity")["nodeAffinity"] = required
		}
		for _, toleration := range tolerated {
			pod["tolerations"] = append(fieldpath.At[[]any](pod, "tolerations"), untyped.From(&toleration))
		}
	}
	return placement
}

func (n chosenNodes) firstGroupNames() []string {
	if len(n.Groups) == 0 {
		return nil
	}
	return hardware.NodeNames(n.Groups[0])
}

func affinity(orchestration nvcre.Orchestration, hostnames []string, nodes *fleet.Selection) []corev1.NodeSelectorRequirement {
	target := ptr.Deref(orchestration.Target, fleet.Target{})
	var terms []corev1.NodeSelectorRequirement
	add := func(term corev1.NodeSelectorRequirement) {
		if !slices.ContainsFunc(terms[:min(len(terms), maxCompared)], func(t corev1.NodeSelectorRequirement) bool { return reflect.DeepEqual(t, term) }) {
			terms = append(terms, term)
		}
	}
	in := func(key string, values ...string) {
		if len(values) > 0 {
			add(corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values})
		}
	}

	in(corev1.LabelHostname, hostnames...)
	for _, key := range slices.Sorted(maps.Keys(target.NodeSelector)) {
		in(key, target.NodeSelector[key])
	}
	for _, expression := range target.MatchExpressions {
		add(expression)
	}
	// A synthesized product is on no real node, so a term for it would match nothing.
	if len(nodes.Synthesized) == 0 {
		in(fleet.LabelGPUProduct, nodes.Products...)
	}
	return terms
}

// maxCompared keeps the search for repeated terms linear for a hostile target.
const maxCompared = 64

func tolerations(orchestration nvcre.Orchestration, hasLauncher bool) []corev1.Toleration {
	var tolerated []corev1.Toleration
	for _, s := range ptr.Deref(orchestration.Target, fleet.Target{}).TaintSelectors {
		toleration := corev1.Toleration{Key: s.Key, Operator: corev1.TolerationOpExists, Effect: s.Effect}
		if s.Value != "" {
			toleration.Operator = corev1.TolerationOpEqual
			toleration.Value = s.Value
		}
		tolerated = append(tolerated, toleration)
	}
	switch {
	case tolerated != nil || !hasLauncher:
		return tolerated
	case orchestration.Placement != nvcre.Unpinned:
		return []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	return []corev1.Toleration{
		{Key: "nvidia.com/gpu", Operator: corev1.TolerationOpEqual, Value: "present", Effect: corev1.TaintEffectNoSchedule},
		{Key: corev1.LabelArchStable, Operator: corev1.TolerationOpEqual, Value: "arm64", Effect: corev1.TaintEffectNoSchedule},
	}
}

func selectsCordoned(target *fleet.Target) bool {
	return target != nil && slices.ContainsFunc(target.TaintSelectors, func(s fleet.TaintSelector) bool { return s.Key == corev1.TaintNodeUnschedulable })
}

// item returns the entry of a keyed list, which it appends if it is not there.
func item(parent map[string]any, key, value string, list ...string) map[string]any {
	items := fieldpath.At[[]any](parent, list...)
	for _, existing := range items {
		if fields, _ := existing.(map[string]any); fields[key] == value {
			return fields
		}
	}
	added := map[string]any{key: value}
	untyped.Child(parent, list[:len(list)-1]...)[list[len(list)-1]] = append(items, added)
	return added
}
