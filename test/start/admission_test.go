package start

import "testing"

func TestWhatStopsThePodsCreation(t *testing.T) {
	const (
		enforce    = "pod-security.kubernetes.io/enforce"
		privileged = container + ".securityContext.privileged: true"
		resources  = "preflight.admission $trainer.resourcesPerNode"
	)
	runTrials(t, map[string]trial{
		"Pod Security": {
			scene: scene{labels: []string{enforce, "baseline"}, edits: []string{privileged}},
			want:  "preflight.admission $pod", says: []string{"privileged"}, obstacle: "violates PodSecurity",
		},
		"Pod Security only warns": {scene: scene{labels: []string{"pod-security.kubernetes.io/warn", "restricted"}}},
		"a LimitRange's maximum": {
			scene: scene{given: []string{limitRange("{type: Container, max: {cpu: 8}}")}, edits: []string{limit("cpu", "16")}},
			want:  resources, says: []string{"8", "16"}, obstacle: "maximum cpu usage",
		},
		"a LimitRange's default is below the request": {
			scene: scene{given: []string{limitRange("{type: Container, default: {cpu: 1}}")}, edits: []string{"$trainer.resourcesPerNode.requests.cpu: 4"}},
			want:  "preflight.pod $trainer.resourcesPerNode.requests", obstacle: "must be less than or equal to cpu limit",
		},
		"a quota needs requests": {
			scene: scene{given: []string{quota("{hard: {requests.cpu: 100}}")}},
			want:  resources, obstacle: "must specify requests.cpu",
		},
		"a LimitRange supplies what a quota needs": {
			scene: scene{given: []string{quota("{hard: {requests.cpu: 100}}"), limitRange("{type: Container, defaultRequest: {cpu: 1}}")}},
		},
		"a policy refuses with 422": {
			scene: scene{given: podPolicy("has(object.spec.priorityClassName)")},
			want:  "preflight.admission $pod", says: []string{"priorityClassName"}, obstacle: "denied request", onlyLive: true,
		},
		"a policy against bare pods": {scene: scene{given: podPolicy("has(object.metadata.ownerReferences)")}},
		"a policy against bare pods, under Kueue": {scene: scene{
			given: with(queue(16, ""), podPolicy("has(object.metadata.ownerReferences)")...), edits: []string{inQueue},
		}},
		"a policy lets only the Job controller in": {
			scene: scene{given: podPolicy("request.userInfo.username == 'system:serviceaccount:kube-system:job-controller'")},
		},
		"no such ServiceAccount": {
			scene: scene{given: []string{"{apiVersion: v1, kind: ServiceAccount, metadata: {name: trainer}}"}, edits: []string{"$pod.serviceAccountName: trainr"}},
			want:  "preflight.admission $pod.serviceAccountName", says: []string{`"trainer"`}, obstacle: "error looking up service account", onlyLive: true,
		},
		"no such PriorityClass": {
			scene: scene{edits: []string{"$pod.priorityClassName: absent"}},
			want:  "preflight.admission $pod.priorityClassName", obstacle: "no PriorityClass", onlyLive: true,
		},
		"no such RuntimeClass": {
			scene: scene{edits: []string{"$pod.runtimeClassName: absent"}},
			want:  "preflight.admission $pod.runtimeClassName", obstacle: `RuntimeClass "absent" not found`, onlyLive: true,
		},
	})
}

func TestQuotas(t *testing.T) {
	runTrials(t, map[string]trial{
		"it holds one pod but not all": {
			scene: scene{given: []string{quota("{hard: {requests.nvidia.com/gpu: 12}}")}},
			want:  "fit.quota $trainer.numNodes", says: []string{"needs 16", "allows 12"}, obstacle: "exceeded quota",
		},
		"it holds no pod": {
			scene: scene{given: []string{quota("{hard: {requests.nvidia.com/gpu: 4}}")}},
			want:  "fit.quota " + gpuLimit, obstacle: "exceeded quota",
		},
		"it holds all exactly": {scene: scene{given: []string{quota("{hard: {requests.nvidia.com/gpu: 16, pods: 2}}")}}},
		"it leaves no room for the launcher": {
			scene: scene{given: []string{quota("{hard: {pods: 2}}")}, edits: mpi(8)},
			want:  "fit.quota $trainer.numNodes", says: []string{"3 pods"}, obstacle: "exceeded quota",
		},
		"the initializer has ended by then": {scene: scene{given: []string{quota("{hard: {pods: 2}}")}, downloads: true}},
		"a LimitRange's defaults add up": {
			scene: scene{given: []string{quota("{hard: {requests.cpu: 3}}"), limitRange("{type: Container, defaultRequest: {cpu: 2}}")}},
			want:  "fit.quota $trainer.numNodes", obstacle: "exceeded quota",
		},
		"it is of another scope": {scene: scene{given: []string{quota("{hard: {pods: 0}, scopes: [Terminating]}")}}},
		"it is of the pods' priority": {
			scene: scene{
				given: []string{urgent, quota("{hard: {pods: 1}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [OWN]}]}}")},
				edits: []string{"$pod.priorityClassName: OWN"},
			},
			want: "fit.quota $trainer.numNodes", obstacle: "exceeded quota",
		},
		"it is in use now": {
			scene: scene{given: []string{
				quota("{hard: {pods: 2}}"),
				`{apiVersion: v1, kind: Pod, metadata: {name: notebook}, spec: {nodeName: OWN-0, containers: [{name: main, image: "ghcr.io/acme/lab:1.0"}]}}`,
			}},
			want: "fit.busy $trainer.numNodes (advisory)", says: []string{"1 of 2 left"}, obstacle: "exceeded quota", onlyLive: true,
		},
		"it allows no Job": {
			scene: scene{given: []string{quota("{hard: {count/jobs.batch: 0}}")}},
			want:  "fit.quota $trainJob", obstacle: "exceeded quota",
		},
	})
}
