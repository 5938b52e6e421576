package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/policy/policyfile"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
	"github.com/gantry-admission/gantry/test/internal/signing"
)

// recipe is the objects that a file of examples/policies admits in silence, and those that it denies.
type recipe struct {
	// user is an ordinary one if nil.
	user            *harness.User
	admits, refuses []map[string]any
	rule            string
}

func recipes(t *testing.T, images *signing.Registry, key signing.Key) map[string]recipe {
	const (
		gpus   = "$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 8"
		queue  = ": {kueue.x-k8s.io/queue-name: team}"
		center = "metadata.labels: {cost-center: '4711'}"
	)
	workflow := func(edits ...string) map[string]any { return Edit(t, Workflow(t, harness.On("aws")), edits...) }
	all := func(objects ...map[string]any) []map[string]any { return objects }
	signed, bare := images.Push("acme/signed:1", "amd64"), images.Push("acme/bare:1", "amd64")
	key.Sign(signed, signing.Bundle)
	env.User(t).Applies(Object(t, "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 1000}")).OK()
	return map[string]recipe{
		"cost-center": {
			rule:    "custom.cost-center",
			admits:  all(workflow(center), WorkloadRun(t, onAWS, center), Certification(t, onAWS, center), TrainJob(t, center)),
			refuses: all(workflow(), WorkloadRun(t, onAWS), Certification(t, onAWS), TrainJob(t)),
		},
		"no-host-network": {
			rule: "custom.no-host-network", admits: all(workflow("$pod.hostNetwork: false"), WorkloadRun(t, onAWS), TrainJob(t)),
			refuses: all(workflow("$pod.hostNetwork: true"), workflow("$pod.hostIPC: true")),
		},
		"no-privileged": {
			rule: "custom.no-privileged", admits: all(workflow(), WorkloadRun(t, onAWS)),
			refuses: all(workflow("$pod.initContainers: [{name: a, image: 'a:1', securityContext: {privileged: true}}]")),
		},
		"host-paths": {
			rule: "custom.host-paths", admits: all(workflow("$pod.volumes: [{name: a, hostPath: {path: /mnt/scratch/a}}]"), WorkloadRun(t, onAWS)),
			refuses: all(workflow("$pod.volumes: [{name: a, hostPath: {path: /mnt/scratchy}}]")),
		},
		"max-nodes": {
			rule: "custom.max-nodes", admits: all(workflow("$trainer.numNodes: 4"), TrainJob(t, "spec.trainer.numNodes: 16")),
			refuses: all(workflow("$trainer.numNodes: 17"), WorkloadRun(t, onAWS, "spec.numNodes: 17"), TrainJob(t, "spec.trainer.numNodes: 17")),
		},
		"max-gpus": {
			rule: "custom.max-gpus", user: env.User(t, "gpus-per-job", "24"), admits: all(workflow(gpus, "$trainer.numNodes: 3")),
			refuses: all(workflow(gpus, "$trainer.numNodes: 4"), WorkloadRun(t, onAWS, "spec.numNodes: 4")),
		},
		"required-queue": {
			rule: "custom.queue-of-",
			admits: all(
				workflow("$job.workloadMetadata.labels"+queue), WorkloadRun(t, onAWS, "spec.workloadMetadata.labels"+queue),
				Certification(t, onAWS, "spec.workloadMetadata.labels"+queue), TrainJob(t, "metadata.labels"+queue)),
			refuses: all(workflow(), WorkloadRun(t, onAWS), Certification(t, onAWS), TrainJob(t)),
		},
		"required-timeout": {
			rule: "custom.timeout", admits: all(workflow("spec.orchestration.execution.timeoutPerJob: 90m"), WorkloadRun(t, onAWS)),
			refuses: all(workflow(), workflow("spec.orchestration.execution.timeoutPerJob: 25h")),
		},
		"priority-classes": {rule: "custom.priority", admits: all(workflow()), refuses: all(workflow("$pod.priorityClassName: urgent"))},
		"reserved-hardware": {
			rule: "custom.reserved-hardware", admits: all(workflow(), Certification(t, onAWS)),
			refuses: all(workflow(harness.On("gcp")), WorkloadRun(t, runOn("gcp")), Certification(t, runOn("gcp"))),
		},
		"team-registries": {
			rule: "image.registry", user: env.UserIn(t, "team-a"), admits: all(workflow(), running(t, "ghcr.io/team-a/train:1")),
			refuses: all(running(t, "123.dkr.ecr.us-east-1.amazonaws.com/train:1")),
		},
		"pullable-images": {rule: "image.pull", admits: all(running(t, bare)), refuses: all(Edit(t, running(t, bare), harness.On("gcp")))},
		"signed-images":   {rule: "image.signature", admits: all(running(t, signed)), refuses: all(running(t, bare))},
		"vendor-exception": {
			rule: "image.mutable-tag", admits: all(Edit(t, running(t, "vendor/burn"), "metadata.name: burn-in-1")), refuses: all(running(t, "vendor/burn")),
		},
	}
}

func TestEveryRecipe(t *testing.T) {
	images, key, ordinary := signing.NewRegistry(t), signing.NewKey(t), env.User(t)
	ordinary.Creates(Runtime(t)).OK()
	cases := recipes(t, images, key)
	files, err := filepath.Glob(Root("examples", "policies", "*.yaml"))
	NoError(t, err)
	var names []string
	for _, file := range files {
		names = append(names, strings.TrimSuffix(filepath.Base(file), ".yaml"))
	}
	Equal(t, "the recipes", slices.Sorted(maps.Keys(cases)), names)

	// A recipe's registry, key, namespace and date stand for the reader's own.
	fill := strings.NewReplacer(policyHeader, "", "registry.example.com", images.Host, "namespace: team-a", "namespace: "+ordinary.Namespace, "2027-06-30", "2999-01-01")
	exampleKey := regexp.MustCompile(`(?s)\|\s+-----BEGIN.*KEY-----`)
	for i, name := range names {
		t.Run(name, func(t *testing.T) {
			c := cases[name]
			u := cmp.Or(c.user, ordinary)
			env.SetPolicy(t, exampleKey.ReplaceAllLiteralString(fill.Replace(File(t, files[i])), strconv.Quote(key.Public)))
			for _, object := range c.admits {
				if answer := u.Tries(object); answer.Err != nil || strings.Contains(answer.String(), c.rule) {
					t.Errorf("a sound %s: %s", object["kind"], answer)
				}
			}
			for _, object := range c.refuses {
				Contains(t, fmt.Sprint(u.Tries(object).Err), "["+c.rule)
			}
			shipped, _, err := policyfile.Load(files[i], adapters.Terms())
			NoError(t, err)
			Equal(t, "warnings of the file as it is shipped", []string{}, shipped.Warnings)
		})
	}
}
