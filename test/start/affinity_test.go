package start

import (
	"fmt"
	"testing"
)

func TestSpreadsAndNeighbours(t *testing.T) {
	const atSpread = "fit.placement $pod.topologySpreadConstraints[0]"
	even, fourNodes := fmt.Sprintf(spreads, ""), "$trainer.numNodes: 4"
	runTrials(t, map[string]trial{
		"two racks of two":           {scene: scene{nodes: inRacks("a", "a", "b", "b"), edits: []string{even, fourNodes}}},
		"racks of three and of one":  {scene: scene{nodes: inRacks("a", "a", "a", "b"), edits: []string{even, fourNodes}}, want: atSpread, says: []string{"room for 3"}, obstacle: "topology spread", warnsOffline: true},
		"fewer racks than it wants":  {scene: scene{nodes: inRacks("a", "a"), edits: []string{fmt.Sprintf(spreads, "minDomains: 3")}}, want: atSpread, says: []string{"minDomains: 3"}, obstacle: "topology spread"},
		"one rack for the whole Job": {scene: scene{nodes: inRacks("a", "a"), edits: []string{exclusive + "rack"}}},
		"no rack for the whole Job": {
			scene: scene{nodes: inRacks("a", "b"), edits: []string{exclusive + "rack"}},
			want:  "fit.placement $jobs[0].template.metadata.annotations[alpha.jobset.sigs.k8s.io/exclusive-topology]", obstacle: "node",
		},
		"no other rack for the launcher": {
			scene: scene{nodes: inRacks("a", "a"), edits: with(mpi(8), exclusive+"rack")},
			want:  "fit.placement $jobs[0].template.metadata.annotations[alpha.jobset.sigs.k8s.io/exclusive-topology]", says: []string{`"launcher"`}, obstacle: "anti-affinity",
		},
		"a spread that Kueue's topology makes void": {
			scene: scene{nodes: inRacks("a", "a"), given: append([]string{racks}, queue(16, byRack)...), edits: []string{inQueue, fmt.Sprintf(spreads, "minDomains: 2")}},
		},
		"a running pod avoids it": {
			scene: scene{given: []string{loner(0, "kubernetes.io/hostname")}},
			want:  "fit.busy spec.orchestration.target (advisory)", says: []string{"anti-affinity"}, obstacle: "anti-affinity", onlyLive: true,
		},
		"a running pod avoids it in another rack": {scene: scene{nodes: inRacks("a", "a", "b"), given: []string{loner(2, "rack")}, edits: []string{unpinned}}},
		"it needs a pod that does not run": {
			scene: scene{edits: []string{"$pod.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}}]"}},
			want:  "fit.busy $pod.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution[0] (advisory)", obstacle: "affinity", onlyLive: true,
		},
		"a selector that the namespace adds": {
			scene: scene{selector: "rack=OWN-a"}, want: "fit.placement $pod", says: []string{"node-selector"}, obstacle: "selector", onlyLive: true,
		},
		"a toleration that a policy adds": {scene: scene{nodes: each(2, tainted), given: mutates(addsToleration)}, onlyLive: true},
	})
}

func TestAnExtendedResourceThroughDRA(t *testing.T) {
	onePluginNode := [][]string{{allocatable(throughDRA, "2")}, nil}
	runTrials(t, map[string]trial{
		"one node has the plugin, and one DRA": {scene: scene{nodes: onePluginNode, given: []string{providesNICs, nics(1, 2)}, edits: []string{limit(throughDRA, "2")}}, onlyLive: true},
		"more than DRA has": {
			scene: scene{given: []string{providesNICs, nics(0, 2), nics(1, 2)}, edits: []string{limit(throughDRA, "3")}},
			want:  "fit.devices $trainer.resourcesPerNode.limits." + throughDRA, obstacle: "allocate", onlyLive: true,
		},
	})
}
