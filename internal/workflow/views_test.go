package workflow_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/gantry-admission/gantry/internal/cluster"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/offline"
	"github.com/gantry-admission/gantry/internal/workload"
)

// verdictOn returns what one rule, custom.x, makes of a request. It leaves out the other rules.
func verdictOn(t *testing.T, on cluster.View, expression string, req workload.Request) (said []string) {
	req.Namespace = "team"
	e := offline.Engine(t, on, fmt.Sprintf("custom: [{id: custom.x, expression: %q, message: mend it}]", expression))
	verdict, err := e.Validate(context.Background(), req)
	NoError(t, err)
	for _, ruling := range verdict.Rulings {
		said = append(said, fmt.Sprint(ruling.Action, " ", ruling))
	}
	return slices.DeleteFunc(append(said, verdict.NotChecked...), func(text string) bool { return !strings.Contains(text, "custom.x") })
}

func TestWhatARuleOfThePolicySees(t *testing.T) {
	const (
		broken   = "deny spec: mend it [custom.x]"
		small    = "run.nodes <= 2"
		jobs     = "spec.dependencies[0].spec.template.spec.replicatedJobs"
		topology = "spec.orchestration.topology: {topologyKey: rack}"
	)
	raised := func(when string) string {
		return "spec.overrides: [{when: " + when + ", " + Trainer("{numNodes: 9}") + "}]"
	}
	for name, c := range map[string]struct {
		on         cluster.View
		expression string
		edits      []string
		want       string
	}{
		"the resolved object": {
			expression: "object.spec.jobTemplate.spec.workload.trainJob.trainer.numNodes < 9 && !has(object.spec.overrides)",
			edits:      []string{raised("{}")}, want: broken,
		},
		"the facts": {expression: "[facts.platform, facts.gpuArchitecture, facts.workloadKind, facts.topologyMode] == ['aws', 'h100', 'TrainJob', 'simple']"},
		"the images that run": {
			expression: "images == ['a:1', 'nvcr.io/nvidia/pytorch:25.06']",
			edits:      []string{"$pod.containers[0].image: replaced:1", "$pod.initContainers: [{name: a, image: 'a:1'}]"},
		},
		"quantities as a pod has them": {
			expression: "pods[0].spec.containers[0].resources.limits['nvidia.com/gpu'] == '8' && run.gpus == 16",
			edits:      []string{"$trainer.numNodes: 2", "$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 8"},
		},
		"the request": {expression: "request.operation == 'CREATE' && request.resource.resource == 'workflows' && request.namespace == 'team' && oldObject == null"},
		"nodes that a second job takes": {
			expression: small, want: broken,
			edits: []string{
				"$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 1",
				jobs + "[1]: {name: more, replicas: 2, template: {spec: {template: {spec: {containers: [{name: a, image: 'a:1', resources: {limits: {amd.com/gpu: 1}}}]}}}}}",
			},
		},

		"an override for other nodes": {
			expression: small, edits: []string{raised("{gpuArchitecture: {equals: gb200}}")}, want: "deny spec: on */gb200: mend it [custom.x]",
		},
		"two overrides that break it only together": {
			expression: "run.gpus <= 16", on: withoutNodes(), want: "deny spec: on gcp/h100: mend it [custom.x]",
			edits: []string{
				raised("{platform: {equals: gcp}}"),
				"spec.overrides[1]: {when: {gpuArchitecture: {equals: h100}}, " + Trainer("{resourcesPerNode: {limits: {nvidia.com/gpu: 8}}}") + "}",
			},
		},
		"a count of domains": {
			expression: small, edits: []string{topology, raised("{topology: {domainCount: {equals: 128}}}")}, want: "deny spec: on 128 domains: mend it [custom.x]",
		},
		"a condition that hides what it matches": {
			expression: small, edits: []string{raised(`{expression: "gpuArchitecture == 'x' + 'y'"}`)},
			want: "deny spec: if spec.overrides[0] applies: mend it [custom.x]",
		},
		"a rule on the hardware is about today's nodes": {
			expression: "facts.gpuArchitecture != 'gb200'", edits: []string{raised("{gpuArchitecture: {equals: gb200}}")},
		},

		"no nodes tell the facts": {
			expression: "facts.platform == 'aws'", on: withoutNodes(),
			want: "warn spec: could not check custom.x: no node matches its target [preflight.unverified]",
		},
		"a runtime that is not among the files": {
			expression: "pods.size() == 7", edits: []string{"spec.dependencies: ~"}, want: `custom.x, since it needs the TrainingRuntime "rt"`,
		},
		"numNodes needs no runtime": {expression: small, edits: []string{"spec.dependencies: ~", "$trainer.numNodes: 3"}, want: broken},
		"a runtime that cannot be read is no pass": {
			expression: "pods.size() == 7", on: troubled{Offline: offline.OnAWS(t)}, edits: []string{"spec.dependencies: ~"},
			want: `deny spec: could not check custom.x: the TrainingRuntime "rt" could not be read: connection reset [preflight.unverified]`,
		},
		"no requester": {expression: "'admins' in request.userInfo.groups", want: "custom.x, since it needs the requester or the Namespace"},

		"a missing field is a finding": {
			expression: "object.metadata.labels.a == 'b'",
			want:       `deny spec: the rule is broken: it reads "labels", which this object does not set; ask the owner of the cluster's Gantry policy to mend it [custom.x]`,
		},
		"a failure shows no value": {
			expression: "{'a': true}[object.metadata.name]",
			want:       "deny spec: the rule is broken: it fails on a value that it reads; ask the owner of the cluster's Gantry policy to mend it [custom.x]",
		},
		"a result that is no boolean": {
			expression: "object.metadata.name", want: "deny spec: the rule is broken: it gives string, and not true or false; ask the owner of the cluster's Gantry policy to mend it [custom.x]",
		},
		"too much work": {
			expression: "lists.range(200).all(a, lists.range(200).all(b, lists.range(200).all(c, a >= 0)))",
			want:       "deny spec: the rule passes its limit of time or of CEL cost (1000000); make the object smaller, or ask the owner of the cluster's Gantry policy to simplify the rule [custom.x]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if c.on == nil {
				c.on = offline.OnAWS(t)
			}
			Equal(t, "verdict", c.want, strings.Join(verdictOn(t, c.on, c.expression, workload.Request{Object: Workflow(t, c.edits...)}), "\n"))
		})
	}
}

func TestAnOldFaultOfSuchARuleIsInWhatItReads(t *testing.T) {
	const (
		forgiven  = "warn spec: mend it [custom.x]"
		denied    = "deny spec: mend it [custom.x]"
		noHost    = "pods.all(pod, !pod.spec.?hostNetwork.orValue(false) && !has(pod.spec.hostPID))"
		team      = "has(object.metadata.labels) && 'team' in object.metadata.labels && object.metadata.labels['team'] == 'a'"
		otherEdit = "$trainer.args: [a]"
	)
	for name, c := range map[string]struct{ expression, stored, edit, want string }{
		"another field changes":           {expression: "run.nodes <= 2", stored: "$trainer.numNodes: 3", edit: otherEdit, want: forgiven},
		"the count changes":               {expression: "run.nodes <= 2", stored: "$trainer.numNodes: 3", edit: "$trainer.numNodes: 4", want: denied},
		"another field of a pod changes":  {expression: noHost, stored: "$pod.hostNetwork: true", edit: otherEdit, want: forgiven},
		"a second fault hides behind it":  {expression: noHost, stored: "$pod.hostNetwork: true", edit: "$pod.hostPID: true", want: denied},
		"an override brings it elsewhere": {expression: "run.nodes <= 2", stored: "$trainer.numNodes: 3", edit: elsewhere(Trainer("{numNodes: 9}")), want: denied},
		"only another label is added":     {expression: team, stored: otherEdit, edit: "metadata.labels.other: b"},
		"only the label changes":          {expression: team, stored: "metadata.labels.team: b", edit: "metadata.labels.team: c", want: denied},
		"a rule about updates":            {expression: "request.operation != 'UPDATE'", stored: "$trainer.numNodes: 1", edit: otherEdit, want: denied},
		"a rule about the requester":      {expression: "request.userInfo.username == 'admin'", stored: "$trainer.numNodes: 1", edit: otherEdit, want: denied},
	} {
		t.Run(name, func(t *testing.T) {
			req := workload.Request{Old: Workflow(t, c.stored), Object: Workflow(t, c.stored, c.edit), User: authenticationv1.UserInfo{Username: "someone"}}
			Equal(t, "verdict", c.want, strings.Join(verdictOn(t, offline.OnAWS(t), c.expression, req), "\n"))
		})
	}
}

func TestARunIsWarnedOfARuleForItsWorkflow(t *testing.T) {
	e := offline.Engine(t, offline.OnAWS(t),
		"custom: [{id: custom.x, kinds: [Workflow], expression: run.nodes <= 1}, {id: custom.y, kinds: [Workflow], expression: has(object.metadata.labels)}]")
	Equal(t, "rulings", []string{"custom.x spec (advisory)"}, offline.Validate(t, e, workload.Request{Object: WorkloadRun(t)}))
}
