package start

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/engine"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

var sizedScenes = flag.Uint64("sized", 16, "in how many random scenes to play the size that a plan offers, and one more")

var offeredSize = regexp.MustCompile(`(?:parallelism|numNodes): (\d+) fits`)

// TestTheLargestSizeStartsAndOneMoreDoesNot builds each scene twice, since a run that has been played leaves its traces.
func TestTheLargestSizeStartsAndOneMoreDoesNot(t *testing.T) {
	t.Parallel()
	var played atomic.Int64
	for seed := *firstSeed; seed < *firstSeed+*sizedScenes; seed++ {
		for _, more := range []int{0, 1} {
			runParallel(t, fmt.Sprint("seed ", seed, " and ", more), func(t *testing.T) {
				s, resize := sizedScene(t, seed)
				resize(100)
				answer := s.ask()
				planned, _ := s.Plans(s.manifest)
				if offer := offeredSize.FindStringSubmatch(answer.String()); offer != nil && len(answer.Findings()) == 1 && planned.LargestEver != nil {
					Equal(t, "the size that the webhook offers", strconv.Itoa(*planned.LargestEver), offer[1])
				}
				size := ptr.Deref(planned.LargestNow, 0) + more
				if size == 0 || size > 100 || planned.LargestNow == nil {
					return // there is no such run to play
				}
				played.Add(1)
				obstacle := resize(size)()
				Equal(t, fmt.Sprintf("%d pods start (%s)\n%s\n%s", size, obstacle, answer, YAML(t, planned)), more == 0, obstacle == "")
			})
		}
	}
	t.Cleanup(func() {
		t.Log("runs played:", played.Load())
		Equal(t, "most scenes were played", true, played.Load() > int64(*sizedScenes))
	})
}

// sizedScene has a TrainJob or an Indexed Job. Resizing returns what plays it.
func sizedScene(t *testing.T, seed uint64) (st *stage, resize func(size int) (play func() (obstacle string))) {
	if seed%2 == 0 {
		st = drawPlainScene(seed).buildTrainJob(t)
		return st, func(size int) func() string {
			Edit(t, st.manifest, fmt.Sprint("spec.trainer.numNodes: ", size))
			return func() string { return cluster.PlayTrainJob(t, st.manifest) }
		}
	}
	shape := ShapeOf("Job")
	st, _, _ = drawWorkersScene(seed, shape).buildWorkload(t, shape, rand.New(rand.NewPCG(seed, 1)))
	return st, func(size int) func() string {
		Edit(t, st.manifest, "spec.completionMode: Indexed", fmt.Sprint("spec.completions: ", size), fmt.Sprint("spec.parallelism: ", size))
		return func() string { return cluster.PlayWorkload(t, st.manifest, size).Obstacle }
	}
}

func TestARunThatIsTooLargeIsToldOfTheLimitThatBinds(t *testing.T) {
	s := scene{
		nodes: each(4), edits: []string{"$trainer.numNodes: 8", "$trainer.resourcesPerNode.limits.cpu: 50"},
		given: []string{quota("{hard: {requests.cpu: 300, requests.nvidia.com/gpu: 16}}")},
	}
	s.build(t).expect("fit.quota $trainer.numNodes").Says("allows 16; numNodes: 2 fits")
	s.buildTrainJob(t).expect("fit.quota spec.trainer.numNodes").Says("allows 16; numNodes: 2 fits")
}

func TestAPlanSaysWhereARunStandsInItsQueue(t *testing.T) {
	const inTeam = "metadata.labels[kueue.x-k8s.io/queue-name]: team"
	st := stageWorkload(t, scene{nodes: each(4), given: []string{flavor(""), clusterQueue("OWN", 24, anyNamespace+", "+preempts), localQueue, urgent}}, "Job", 2, inTeam)
	earlier := Object(t, YAML(t, st.manifest), "metadata.name: earlier")
	Equal(t, "obstacle", "", cluster.PlayWorkload(t, earlier, 2).Obstacle)
	st.awaitReservation()
	st.Creates(Object(t, YAML(t, earlier), "metadata.name: next")).OK()
	st.await(st.Own(st.object("{apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: OWN}}")), "status.pendingWorkloads")
	harness.Eventually(t, "the queue has the next run", func() bool {
		return st.MustKubectl(nil, "get", "clusterqueue", st.Namespace, "--output=jsonpath={.status.pendingWorkloads}") == "1"
	})

	text, _, code := st.Gantry(st.manifest, "plan", "-")
	Equal(t, "the exit code", 0, code)
	Contains(t, strings.Join(strings.Fields(text), " "), "waits: the queue allows only parallelism: 1 now", "queue 1 now, 3 ever <- binds",
		"has 8 nvidia.com/gpu free, and 1 workload ahead of it", "have 16 nvidia.com/gpu free")
	_, code = st.Plans(st.manifest, "--strict")
	Equal(t, "the exit code with --strict", 1, code)

	text, _, _ = st.Gantry(nil, "diagnose", "job", "next")
	Contains(t, text, "[fit.busy]", "<- binds")

	planned, _ := st.Plans(Edit(t, st.manifest, "spec.template.spec.priorityClassName: "+st.Namespace))
	Equal(t, "the verdict with a higher priority", engine.Starts, planned.Outlook)
	Equal(t, "what it preempts", []string{st.Namespace + "/earlier"}, planned.Queue.Preempted)
	Equal(t, "what is ahead of it", 0, planned.Queue.Ahead)
}
