package cluster

import (
	"reflect"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/testkit"
)

func TestOccupancyFollowsThePodsOfEachNode(t *testing.T) {
	pod := func(uid types.UID, node string) *heldPod {
		return hold(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: uid}, Spec: corev1.PodSpec{NodeName: node}})
	}
	var o occupancy
	holds := func(when, node string, pods int) {
		t.Helper()
		want := hardware.AddUp(slices.Repeat([]hardware.Occupant{pod("", "").occupant}, pods))
		if got := o.on(node); !reflect.DeepEqual(want, got) {
			t.Errorf("%s, the node %s holds %v, and not %v", when, node, got, want)
		}
	}
	testkit.Equal(t, "listed at first", false, o.isListed())

	testkit.NoError(t, o.Replace([]any{pod("1", "a"), pod("2", "a"), pod("3", "b")}, ""))
	holds("after a list", "a", 2)
	testkit.NoError(t, o.Update(pod("1", "a")))
	holds("after an update", "a", 2)
	testkit.NoError(t, o.Add(pod("4", "a")))
	holds("after a start", "a", 3)
	testkit.NoError(t, o.Delete(pod("3", "b")))
	holds("after an end", "b", 0)

	testkit.NoError(t, o.Replace(nil, ""))
	holds("after a list without them", "a", 0)
	testkit.Equal(t, "listed with no pods", true, o.isListed())
}
