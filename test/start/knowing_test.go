package start

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	gantrycluster "github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/hardware"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/offline"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// forgetful is a live cluster on which one kind of call fails. It notes the kinds of call that are made.
type forgetful struct {
	*gantrycluster.Live
	lost string
	err  error

	mutex sync.Mutex
	calls sets.Set[string]
}

func (f *forgetful) fails(call string) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.calls.Insert(call)
	return call == f.lost
}

func (f *forgetful) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (map[string]any, error) {
	if f.fails("get " + kind.String()) {
		return nil, f.err
	}
	return f.Live.Get(ctx, kind, namespace, name)
}

func (f *forgetful) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]map[string]any, error) {
	if f.fails("list " + kind.String()) {
		return nil, f.err
	}
	return f.Live.List(ctx, kind, namespace)
}

func (f *forgetful) DryRun(ctx context.Context, object *unstructured.Unstructured) ([]string, error) {
	if f.fails("create " + object.GetKind()) {
		return nil, f.err
	}
	return f.Live.DryRun(ctx, object)
}

func (f *forgetful) Admit(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if f.fails("create " + object.GetKind()) {
		return nil, f.err
	}
	return f.Live.Admit(ctx, object)
}

func (f *forgetful) Occupants(ctx context.Context) (hardware.Occupants, error) {
	if f.fails("watch pods") {
		return nil, f.err
	}
	return f.Live.Occupants(ctx)
}

func (f *forgetful) Neighbours(ctx context.Context, namespace string, selector labels.Selector) ([]hardware.Neighbour, error) {
	if f.fails("list pods") {
		return nil, f.err
	}
	return f.Live.Neighbours(ctx, namespace, selector)
}

func (f *forgetful) Devices(ctx context.Context) (hardware.Devices, error) {
	if f.fails("watch devices") {
		return hardware.Devices{}, f.err
	}
	return f.Live.Devices(ctx)
}

// losses are the ways in which an answer is lost: with a permission, with an API, and with the time for it.
var losses = []error{
	&apierrors.StatusError{ErrStatus: metav1.Status{
		Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: `things is forbidden: User "gantry" cannot get resource "things"`,
	}},
	apierrors.NewServiceUnavailable("the server is currently unable to handle the request"),
	context.DeadlineExceeded,
}

// TestKnowingLessDeniesNothing takes each kind of answer away in turn, from the scenes that are admitted with all of them.
func TestKnowingLessDeniesNothing(t *testing.T) {
	t.Parallel()
	var tried atomic.Int64
	for seed := *firstSeed; seed < *firstSeed+*scenes; seed++ {
		runParallel(t, fmt.Sprint("seed ", seed), func(t *testing.T) {
			s, build := drawScene(seed, true), scene.build
			if seed%2 == 0 {
				s, build = drawScene(seed, false), scene.buildTrainJob
			}
			st := build(s, t)
			live, err := gantrycluster.NewLive(cluster.Gantry.Config)
			NoError(t, err)
			judge := func(on *forgetful) engine.Verdict {
				verdict, err := offline.Engine(t, on, "").Validate(t.Context(), workload.Request{Object: st.manifest, Namespace: st.Namespace})
				NoError(t, err)
				return verdict
			}
			whole := &forgetful{Live: live, calls: sets.New[string]()}
			if judge(whole).Denied() {
				return
			}
			for i, call := range sets.List(whole.calls) {
				loss := losses[(int(seed)+i)%len(losses)]
				if verdict := judge(&forgetful{Live: live, lost: call, err: loss, calls: sets.New[string]()}); verdict.Denied() {
					t.Errorf("denied without %q (%v): %v\nscene: %s", call, loss, verdict.With(finding.Deny), s)
				}
				tried.Add(1)
			}
		})
	}
	t.Cleanup(func() {
		t.Log("answers that were taken away:", tried.Load())
		Equal(t, "whether any was", true, tried.Load() > 0)
	})
}
