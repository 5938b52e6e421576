package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/ssa"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// What a sync is refused, what it is spared, and what is said once it has settled.

const sixteenGPUs = ".limits[nvidia.com/gpu]: 16"

func TestASyncIsRefusedOnlyWhatNoneOfItsObjectsCouldMend(t *testing.T) {
	u := env.User(t)
	u.Creates(Runtime(t)).OK()
	u.Creates(Runtime(t, "metadata.name: large", runtimePod+".containers[0].resources"+sixteenGPUs)).OK()
	u.Creates(Object(t, "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {limits.ephemeral-storage: 1Gi}}}")).OK()
	onAWSWith := func(edits ...string) map[string]any { return Edit(t, Workflow(t, harness.On("aws")), edits...) }
	for name, c := range map[string]struct {
		object   map[string]any
		rule     string
		isSpared bool
	}{
		"more GPUs than a node has":          {object: onAWSWith("$trainer.resourcesPerNode" + sixteenGPUs), rule: "fit.gpus"},
		"also in its own runtime":            {object: onAWSWith("$pod.containers[0].resources" + sixteenGPUs), rule: "fit.gpus"},
		"also in a TrainJob":                 {object: TrainJob(t, onAWSNodes, "spec.trainer.resourcesPerNode"+sixteenGPUs), rule: "fit.gpus"},
		"also before its runtime":            {object: TrainJob(t, onAWSNodes, "spec.runtimeRef.name: later", "spec.trainer.resourcesPerNode"+sixteenGPUs), rule: "fit.gpus"},
		"also in a WorkloadRun":              {object: WorkloadRun(t, onAWS, "spec.gpusPerNode: 16"), rule: "fit.gpus"},
		"also in a Certification":            {object: Certification(t, onAWS, "spec.gpusPerNode: 16"), rule: "fit.gpus"},
		"more CPUs than a node has":          {object: onAWSWith("$trainer.resourcesPerNode.limits.cpu: 9000"), rule: "fit.resources"},
		"a label that no node has":           {object: onAWSWith("$pod.nodeSelector.disk: fast"), rule: "fit.placement"},
		"a runtime that the sync may change": {object: TrainJob(t, onAWSNodes, "spec.runtimeRef.name: large"), rule: "fit.gpus", isSpared: true},
		"a device plugin that may come":      {object: onAWSWith("$trainer.resourcesPerNode.limits[rdma/ib]: 1"), rule: "fit.resources", isSpared: true},
		"feature discovery that may come":    {object: onAWSWith("$pod.nodeSelector[feature.node.kubernetes.io/rdma]: 'true'"), rule: "fit.placement", isSpared: true},
		"a quota that may be raised":         {object: onAWSWith("$trainer.resourcesPerNode.limits.ephemeral-storage: 2Gi"), rule: "fit.quota", isSpared: true},
		"a class that may come":              {object: onAWSWith("$pod.priorityClassName: later"), rule: "preflight.admission", isSpared: true},
	} {
		t.Run(name, func(t *testing.T) {
			Contains(t, fmt.Sprint(u.Tries(c.object).Err), "["+c.rule+"]")
			answer := u.As(harness.Flux).Tries(c.object)
			Contains(t, answer.String(), "["+c.rule+"]")
			Equal(t, "it is admitted: "+answer.String(), c.isSpared, answer.Err == nil)
		})
	}
}

func TestOnlyAFaultThatOutlastsItsSyncIsReported(t *testing.T) {
	u := env.User(t)
	flux := u.As(harness.Flux)
	settled := func() float64 { return harness.Metric(t, "gantry_settled_findings", "instance.config") }
	before := settled()
	template := Template(t, "metadata.name: "+u.Namespace, "spec.configSchema.properties.retries.type: integer")
	engram := func(name, retries string) map[string]any {
		return Engram(t, "metadata.name: "+name, "spec.templateRef.name: "+u.Namespace, "spec.with.retries: "+retries)
	}
	sound := []map[string]any{engram("sound", "3"), TrainJob(t, "metadata.name: sound"), Workflow(t, harness.On("aws"), "metadata.name: sound", "spec.dependencies: ~")}
	faulty := []map[string]any{engram("wrong", "many"), TrainJob(t, "metadata.name: reserved", "spec.trainer.env: [{name: PET_NNODES}]")}
	for _, object := range slices.Concat(sound, faulty, []map[string]any{template, Runtime(t)}) {
		flux.Applies(object).OK()
	}
	eventsWith := func(parts ...string) (events string) {
		harness.Eventually(t, fmt.Sprint("the Events have ", parts), func() bool {
			events = strings.Join(strings.Fields(eventsOf(u)), " ")
			return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(events, part) })
		})
		return events
	}
	events := eventsWith("WouldDeny wrong", "WouldDeny reserved")
	Contains(t, events, "spec.with.retries", "[instance.config]", "PET_NNODES", "[preflight.trainjob]")
	for _, falseAlarm := range []string{"sound", "[instance.template]", "[preflight.runtime-missing]"} {
		Equal(t, "the Events have "+falseAlarm, false, strings.Contains(events, falseAlarm))
	}
	Equal(t, "the metric", before+1, settled())

	flux.Applies(engram("wrong", "4")).Has()
	harness.Eventually(t, "the metric has forgotten what is mended", func() bool { return settled() == before })

	flux.Applies(Edit(t, template, "spec.version: 1.3.0", "spec.configSchema.properties.retries.maximum: 3")).Has("catalog.breaks-instances spec (advisory)")
	eventsWith("WouldDeny wrong UPDATE by " + harness.Flux + " of its template")
}

func TestAPruneTakesATemplateOnlyWithItsInstances(t *testing.T) {
	u := env.User(t)
	template, engram := Template(t, "metadata.name: pruned"), Engram(t, "spec.templateRef.name: pruned")
	mustSync(t, u, "created", template, engram)
	applier := ssa.NewResourceManager(u.As(harness.Flux).Client, nil, ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"})
	prune := func(objects ...*unstructured.Unstructured) error {
		_, err := applier.DeleteAll(t.Context(), objects, ssa.DefaultDeleteOptions())
		return err
	}
	Contains(t, fmt.Sprint(prune(u.Own(template))), u.Namespace+"/nightly", "[catalog.in-use]")
	u.Reads(template).OK()

	var events string
	harness.Eventually(t, "the denial has an Event", func() bool {
		events = u.MustKubectl(nil, "get", "events", "--namespace=default", "--field-selector=involvedObject.name=pruned")
		return strings.Contains(events, "[catalog.in-use]")
	})
	Equal(t, "it names the instance", false, strings.Contains(events, "nightly") || strings.Contains(events, u.Namespace))

	_ = prune(u.Own(template), u.Own(engram)) // Flux tries the template first, and both again if that fails
	NoError(t, prune(u.Own(template), u.Own(engram)))
	Equal(t, "the template is gone", true, u.Reads(template).Err != nil)
}
