package hardware

import (
	"fmt"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestReadTopology(t *testing.T) {
	for text, want := range map[string]string{
		`{}`: "none container 0",
		`{topologyPolicies: [SingleNUMANodePodLevel, RestrictedContainerLevel]}`:                                                                                 "single-numa-node pod 0",
		`{topologyPolicies: [SingleNUMANodePodLevel], attributes: [{name: topologyManagerPolicy, value: restricted}, {name: topologyManagerScope, value: odd}]}`: "restricted pod 0",
		`{zones: [{name: node-0, type: Node}, {name: node-64, type: Node}, {name: socket-0, type: Node}, {name: node-1, type: Socket}]}`:                         "none container 1",
	} {
		topology := ReadTopology(Object(t, text))
		Equal(t, text, want, fmt.Sprint(topology.Policy, " ", topology.Scope, " ", len(topology.Allocatable)))
	}
	Equal(t, "an unreadable object aligns", false, ReadTopology(Object(t, "zones: 7")).Aligns())
}

func TestReadScheduler(t *testing.T) {
	const available = `{type: Available, status: "True", observedGeneration: 1}`
	for text, want := range map[string]NUMAScheduler{
		`status: {schedulerName: numa, conditions: [` + available + `]}`:                              {Name: "numa"},
		`{metadata: {generation: 2}, status: {schedulerName: numa, conditions: [` + available + `]}}`: {Name: "numa", Problem: "its status is older than its spec"},
		`status: {conditions: [` + available + `]}`:                                                   {Name: DefaultNUMASchedulerName, Problem: "its status has no schedulerName yet"},
		`status: {conditions: [{type: Degraded, status: "True", reason: InvalidSchedulerImage}]}`:     {Name: DefaultNUMASchedulerName, Problem: `it is Degraded: "InvalidSchedulerImage"`},
		`spec: {schedulerName: numa}`:                                                                 {Name: "numa", Problem: "it does not report Available"},
	} {
		Equal(t, text, want, *ReadNUMAScheduler(Object(t, text)))
	}
}
