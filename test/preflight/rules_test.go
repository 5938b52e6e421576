package preflight

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	"github.com/gantry-admission/gantry/internal/rule"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/test/internal/harness"
	"github.com/gantry-admission/gantry/test/internal/signing"
)

// asFiles gives stored objects to `gantry check`: as its base where one is the object, and beside it otherwise.
func asFiles(t *testing.T, stored []map[string]any, object map[string]any) (args []string) {
	for _, other := range stored {
		if other["kind"] == object["kind"] && Get(other, "metadata.name") == Get(object, "metadata.name") {
			args = append(args, "--base")
		}
		args = append(args, Write(t, other))
	}
	return args
}

// serveExampleImages pushes those that the examples speak of, and returns what points an example at them.
func serveExampleImages(t *testing.T) func(rule.Example) rule.Example {
	registry, key := signing.NewRegistry(t), signing.NewKey(t)
	registry.Push("acme/train:1-arm64", "arm64")
	registry.Push("acme/train:1", "amd64", "arm64")
	signed := registry.Push("acme/sender:1.2.0", "amd64")
	key.Sign(signed, signing.Bundle)
	registry.Push("acme/sender:1.2.0", "amd64")
	_, digest, _ := strings.Cut(signed, "@sha256:")
	replace := strings.NewReplacer("registry.example.com", registry.Host, "COSIGN_PUB", strconv.Quote(key.Public), "DIGEST", digest).Replace
	return func(sample rule.Example) rule.Example {
		sample.Policy = replace(sample.Policy)
		sample.Fails = slices.Clone(sample.Fails)
		sample.Fixed = slices.Clone(sample.Fixed)
		for _, edits := range [][]string{sample.Fails, sample.Fixed} {
			for i := range edits {
				edits[i] = replace(edits[i])
			}
		}
		return sample
	}
}

const kaiQueue = "{apiVersion: scheduling.run.ai/v2, kind: Queue}"

func TestEveryRulesExampleAtTheWebhookAndInCheck(t *testing.T) {
	u := env.User(t)
	NoError(t, env.AddPool(context.Background(), sandbox.Pool{Name: "older", Platform: "aws", Architecture: "a100", Nodes: 1, GPUs: 8}))
	addZonedNode(t, u, "zoned")
	chat := []string{"spec.configSchema.properties.retries.type: integer", "spec.secretSchema.token: {}"}
	u.Creates(Object(t, harness.KAIQueueCRD)).OK()
	harness.Eventually(t, "KAI's queues are served", func() bool { return u.Tries(Object(t, kaiQueue, "metadata.name: a")).Err == nil })
	given := []map[string]any{
		Object(t, kaiQueue, "metadata.name: org"), Object(t, kaiQueue, "metadata.name: team", "spec.parentQueue: org"),
		Object(t, "{apiVersion: nvcre.nvidia.com/v1alpha1, kind: LogProfile, metadata: {name: nccl}}"),
		Object(t, "{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: nic.example.com}, spec: {}}"),
		Object(t, "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.nvidia.com/gpu: 24}}}"),
		Object(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: taken}}"),
		Edit(t, Get(workflow(t), "spec.dependencies[0]").(map[string]any), "kind: ClusterTrainingRuntime", "metadata.name: installed"),
		Template(t, append(chat, "metadata.name: chat")...), Template(t, "metadata.name: unused"), Engram(t, "metadata.name: user", "spec.templateRef.name: chat"),
		Template(t, "kind: ImpulseTemplate", "spec.supportedModes: [deployment]"),
	}
	for _, object := range given {
		u.Applies(object).OK()
	}
	nodes := Write(t, u.NodesFile())
	onLoopback := serveExampleImages(t)

	for _, info := range adapters.Rules() {
		if kind := rule.Examples()[info.ID].Kind; slices.ContainsFunc(Shapes, func(shape Shape) bool { return shape.Kind == kind }) {
			continue // test/workloads has the webhooks for those
		}
		t.Run(string(info.ID), func(t *testing.T) {
			sample := onLoopback(rule.Examples()[info.ID])
			given := slices.Clip(given)
			if sample.Policy != "" {
				env.SetPolicy(t, sample.Policy)
			}
			if sample.Stored != nil {
				given = append(given, sample.Object(sample.Stored))
				stored := u.Applies(sample.Object(sample.Stored)).OK().Object
				defer u.Deletes(stored)
			}
			try := func(edits []string) (answer *harness.Answer, found bool) {
				if object := sample.Object(edits); sample.Deletes {
					answer = u.Deletes(object)
				} else {
					answer = u.Applies(object, client.DryRunAll)
				}
				return answer, slices.ContainsFunc(answer.Findings(), func(f finding.Finding) bool { return f.Rule == info.ID })
			}
			harness.Eventually(t, "the example fails", func() bool {
				_, found := try(sample.Fails)
				return found
			})
			if answer, found := try(sample.Fixed); found || answer.Err != nil {
				t.Errorf("the fixed example: %s", answer)
			}
			if sample.Deletes {
				return // check_base.txtar has a delete
			}
			for _, edits := range [][]string{sample.Fails, sample.Fixed} {
				object := sample.Object(edits)
				answer, _ := try(edits)
				u.CheckAgrees(string(info.ID), object, answer, append(asFiles(t, given, object), "--nodes-file", nodes, "--policy", env.PolicyFile(), "--ask-registries")...)
			}
		})
	}
}
