package place_test

import (
	"testing"

	"github.com/gantry-admission/gantry/internal/place"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/fake"
	"github.com/gantry-admission/gantry/internal/workload"
)

func TestASelectorIsBlamedForTheKeyThatLeavesNoNode(t *testing.T) {
	const noNode = "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms: [{matchExpressions: [{key: spot, operator: Exists}]}]"
	nodes := fitCase{
		firstNode: []string{"metadata.labels.pool: serving", "metadata.labels.rack: north"},
		bothNodes: []string{"metadata.labels.pool: training", "metadata.labels.rack: south"},
	}
	for name, c := range map[string]struct {
		pod         []string
		field, says string
	}{
		"a value that no node has, beside one that the first node lacks": {
			pod:   []string{"spec.nodeSelector: {pool: training, rack: west}"},
			field: "spec.nodeSelector[rack]", says: `the cluster's nodes have no such label; "b" has "south"`,
		},
		"two labels that no node has together": {
			pod:   []string{"spec.nodeSelector: {pool: training, rack: north}"},
			field: "spec.nodeSelector[rack]", says: `the nodes that match its other keys have no such label; "b" has "south"`,
		},
		"a slip in a value that the first node lacks": {
			pod:   []string{"spec.nodeSelector: {pool: Training}"},
			field: "spec.nodeSelector[pool]", says: `did you mean "training"?`,
		},
		"an empty value of a label that is not set": {
			pod:   []string{`spec.nodeSelector: {reserved: ""}`},
			field: "spec.nodeSelector[reserved]", says: "remove it, or use a label that they have",
		},
		"a sound selector beside an affinity that no node meets": {
			pod:   []string{"spec.nodeSelector: {pool: training}", noNode},
			field: "spec.affinity.nodeAffinity", says: `the node "b" has labels that do not meet the node affinity`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := fake.Workload(t, c.pod...)
			turn := workload.Unqueued(w)
			result, err := place.Check(t.Context(), place.Site{Hardware: nodes.cluster(t)}, w, turn, fake.Admitted(turn))
			NoError(t, err)
			Equal(t, "findings", []string{"never: fit.placement pod." + c.field}, Outcomes(result.Findings))
			Contains(t, result.Findings[0].Message(), c.says)
		})
	}
}
