package harness

import (
	"bytes"
	"cmp"
	"regexp"
	"strconv"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/gantry-admission/gantry/internal/testkit"
)

// Eventually waits for a condition, with a bound that only a hang reaches.
func Eventually(t testkit.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Metric sums the series of a counter or a gauge whose labels have all the given values.
func Metric(t testkit.T, name string, labelValues ...string) float64 {
	sum, _ := sumSeries(t, name, labelValues)
	return sum
}

// AwaitWatch returns when the Gantry of this process has seen a write, or has no watch of its kind.
func AwaitWatch(t testkit.T, kind, resourceVersion string) {
	t.Helper()
	written, err := strconv.ParseFloat(resourceVersion, 64)
	testkit.NoError(t, err)
	Eventually(t, "Gantry has seen the "+kind, func() bool {
		seen, isWatched := sumSeries(t, "gantry_watch_resource_version", []string{kind})
		return !isWatched || seen >= written
	})
}

func sumSeries(t testkit.T, name string, labelValues []string) (sum float64, exists bool) {
	families, err := metrics.Registry.Gather()
	testkit.NoError(t, err)
	for _, family := range families {
		for _, series := range family.GetMetric() {
			values := sets.New[string]()
			for _, label := range series.GetLabel() {
				values.Insert(label.GetValue())
			}
			if family.GetName() == name && values.HasAll(labelValues...) {
				sum += series.GetCounter().GetValue() + series.GetGauge().GetValue()
				exists = true
			}
		}
	}
	return sum, exists
}

// CalledPath returns the path at which the API server calls for a documented one, with any secret.
func (e *Env) CalledPath(t testkit.T, documented string) string {
	t.Helper()
	listed := e.User(t).MustKubectl(nil, "get", "mutatingwebhookconfiguration,validatingwebhookconfiguration", "gantry",
		"--output=jsonpath={.items[*].webhooks[*].clientConfig.service.path}")
	return cmp.Or(regexp.MustCompile(documented+`/\w+`).FindString(listed), documented)
}

// Buffer is a bytes.Buffer for several goroutines.
type Buffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
