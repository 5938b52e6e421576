package cluster

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gantry-admission/gantry/internal/telemetry"
)

// progress publishes how far one watch has got. Only that watch's goroutine uses it. The zero value publishes nothing.
type progress struct {
	gauge   prometheus.Gauge
	highest float64
}

func newProgress(kind string) progress {
	return progress{gauge: telemetry.WatchVersion.WithLabelValues(kind)}
}

// note takes an object that reviews can now see.
func (p *progress) note(applied any) {
	object, isObject := applied.(metav1.Object)
	if !isObject || p.gauge == nil {
		return
	}
	version, _ := strconv.ParseFloat(object.GetResourceVersion(), 64) // one that is no number counts for nothing
	p.highest = max(p.highest, version)
	p.gauge.Set(p.highest)
}
