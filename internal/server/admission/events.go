package admission

import (
	"context"
	"strings"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// What an Event of Gantry's has as its source and its reason.
const (
	EventSource     = "gantry"
	ReasonDenied    = "Denied"
	ReasonWouldDeny = "WouldDeny"
)

// Each replica writes at most this many a second after a burst, in one namespace and in all.
const (
	namespaceRate, namespaceBurst = 0.5, 25
	clusterRate, clusterBurst     = 5, 100
	maxPerReview                  = 10
)

// eventRecorder queues Events, and drops those that it has no room or rate for. A nil one records nothing.
type eventRecorder struct {
	sink        record.EventSink
	broadcaster record.EventBroadcaster
	recorder    record.EventRecorder
}

// newEventRecorder returns one that writes while it runs.
func newEventRecorder(client corev1client.EventsGetter) *eventRecorder {
	broadcaster := record.NewBroadcaster(record.WithCorrelatorOptions(record.CorrelatorOptions{
		QPS: namespaceRate, BurstSize: namespaceBurst,
		SpamKeyFunc: func(event *corev1.Event) string { return event.Namespace },
	}))
	return &eventRecorder{
		sink:        pacedSink{EventSink: &corev1client.EventSinkImpl{Interface: client.Events("")}, limiter: rate.NewLimiter(clusterRate, clusterBurst)},
		broadcaster: broadcaster,
		recorder:    broadcaster.NewRecorder(nil, corev1.EventSource{Component: EventSource}), // references need no scheme
	}
}

// Start writes Events until the context ends.
func (r *eventRecorder) Start(ctx context.Context) error {
	r.broadcaster.StartRecordingToSink(r.sink)
	<-ctx.Done()
	r.broadcaster.Shutdown()
	return nil
}

// NeedLeaderElection is false, since each replica tells of its own reviews.
func (*eventRecorder) NeedLeaderElection() bool { return false }

// Denied leaves one Event of a denial. Like WouldDeny it never waits, and takes the request as "CREATE by alice".
func (r *eventRecorder) Denied(object *corev1.ObjectReference, request string, rulings []engine.Ruling) {
	if r != nil {
		r.recorder.Event(object, corev1.EventTypeWarning, ReasonDenied, eventMessage(request, rulings...))
	}
}

// WouldDeny leaves one for each fault of an object that was admitted all the same.
func (r *eventRecorder) WouldDeny(object *corev1.ObjectReference, request string, rulings []engine.Ruling) {
	if r == nil {
		return
	}
	for _, ruling := range rulings[:min(len(rulings), maxPerReview)] {
		r.recorder.Event(object, corev1.EventTypeWarning, ReasonWouldDeny, eventMessage(request, ruling))
	}
}

// eventMessage is cut to the kilobyte that an Event holds.
func eventMessage(request string, rulings ...engine.Ruling) string {
	var lines []string
	for _, ruling := range rulings[:min(len(rulings), maxPerReview)] {
		if ruling.Discreet != "" {
			ruling.Finding = finding.Finding{Rule: ruling.Rule, Path: ruling.Path, Problem: ruling.Discreet}
		}
		lines = append(lines, ruling.Finding.String())
	}
	return finding.Printable(request + ": " + strings.Join(lines, "; "))
}

// pacedSink holds up the one goroutine that writes, whose queue then overflows.
type pacedSink struct {
	record.EventSink
	limiter *rate.Limiter
}

func (s pacedSink) Create(event *corev1.Event) (*corev1.Event, error) {
	time.Sleep(s.limiter.Reserve().Delay())
	return s.EventSink.Create(event)
}

func (s pacedSink) Patch(event *corev1.Event, patch []byte) (*corev1.Event, error) {
	time.Sleep(s.limiter.Reserve().Delay())
	return s.EventSink.Patch(event, patch)
}
