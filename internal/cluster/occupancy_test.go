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
		if got := o.On(node); !reflect.DeepEqual(want, got) {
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

func TestOccupancyFollowsTheNodesWithAvoidances(t *testing.T) {
	pod := func(uid types.UID, node string, terms ...corev1.PodAffinityTerm) *heldPod {
		affinity := &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
		return hold(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: uid}, Spec: corev1.PodSpec{NodeName: node, Affinity: affinity}})
	}
	term := corev1.PodAffinityTerm{TopologyKey: corev1.LabelTopologyZone, LabelSelector: &metav1.LabelSelector{}}
	var o occupancy
	names := func(when string, nodes ...string) {
		t.Helper()
		testkit.Equal(t, when, nodes, slices.Sorted(slices.Values(o.NodesWithAvoidances())))
	}

	testkit.NoError(t, o.Replace([]any{pod("1", "a", term), pod("2", "a", term), pod("3", "a"), pod("4", "b")}, ""))
	names("after a list", "a")
	testkit.NoError(t, o.Add(pod("5", "b", term)))
	names("after a start", "a", "b")
	testkit.NoError(t, o.Delete(pod("1", "a", term)))
	names("after one of two has ended", "a", "b")
	testkit.NoError(t, o.Delete(pod("2", "a", term)))
	names("after both have ended", "b")
	testkit.NoError(t, o.Replace([]any{pod("4", "b")}, ""))
	names("after a list without them")
}
