package status

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/server/admission"
)

const maxDenials = 10

// Denial is one of Gantry's Events. Its reason is Denied, or WouldDeny.
type Denial struct {
	Time      time.Time `json:"time"`
	Reason    string    `json:"reason"`
	Kind      string    `json:"kind"`
	Namespace string    `json:"namespace,omitempty"`
	Name      string    `json:"name"`
	Message   string    `json:"message"`
}

// latestDenials has the newest first.
func (in *Install) latestDenials(ctx context.Context) []Denial {
	var list corev1.EventList
	if err := in.Cluster.Client().List(ctx, &list, client.MatchingFields{"source": admission.EventSource}); err != nil {
		in.say("denials", Unknown, "%v", err)
	}
	denials := []Denial{}
	for _, event := range list.Items {
		object := event.InvolvedObject
		denials = append(denials, Denial{
			Time: event.LastTimestamp.Time, Reason: event.Reason, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name, Message: event.Message,
		})
	}
	slices.SortStableFunc(denials, func(a, b Denial) int { return b.Time.Compare(a.Time) })
	return denials[:min(len(denials), maxDenials)]
}
