package webhooks

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/metrics"
	"github.com/gantry-admission/gantry/pkg/catalog"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// decideFunc returns the object to store, if it mutates, and the verdict.
type decideFunc func(context.Context, engine.Request) (map[string]any, engine.Verdict, error)

func handlers(e *engine.Engine, log logr.Logger) map[string]http.Handler {
	validate := func(ctx context.Context, req engine.Request) (map[string]any, engine.Verdict, error) {
		verdict, err := e.Validate(ctx, req)
		return nil, verdict, err
	}
	workflows := []string{engine.KindWorkflow}
	catalogKinds := []string{catalog.KindEngramTemplate, catalog.KindImpulseTemplate, catalog.KindEngram, catalog.KindImpulse}
	byPath := map[string]http.Handler{}
	for _, h := range []*handler{
		{name: "mutate-workflow", kinds: workflows, decide: e.Mutate},
		{name: "validate-workflow", kinds: workflows, decide: validate},
		{name: "validate-catalog", kinds: catalogKinds, decide: validate},
	} {
		h.log = log
		byPath["/"+h.name] = withDeadline(withFailures(&admission.Webhook{
			Handler:        h,
			LogConstructor: func(base logr.Logger, _ *admission.Request) logr.Logger { return base },
		}))
	}
	return byPath
}

type handler struct {
	name   string
	kinds  []string
	decide decideFunc
	log    logr.Logger
}

// Handle answers one review.
func (h *handler) Handle(ctx context.Context, review admission.Request) admission.Response {
	start := time.Now()
	kind, decision := "other", "error"
	defer func() {
		metrics.Decisions.WithLabelValues(h.name, kind, decision).Inc()
		metrics.ReviewSeconds.WithLabelValues(h.name).Observe(time.Since(start).Seconds())
	}()

	req, err := h.decode(review)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, fmt.Errorf("the AdmissionReview is malformed: %w", err))
	}
	kind = review.Kind.Kind
	stored, verdict, err := h.decideSafely(ctx, req)
	if err != nil {
		h.log.Error(err, "Could not decide", describe(h.name, review)...)
		return fail(ctx, err)
	}
	for _, ruling := range verdict.Rulings {
		metrics.Findings.WithLabelValues(string(ruling.Rule), string(ruling.Action)).Inc()
	}

	response := respond(verdict)
	if decision = "allowed"; verdict.Denied() {
		decision = "denied"
		h.log.Info("Denied", append(describe(h.name, review), "rules", rulesOf(verdict.With(finding.Deny)))...)
	} else if stored != nil {
		response.Patches = diff(req.Object, stored, "")
	}
	return response
}

// decideSafely makes a panic a failure of the call, so that the failure policy decides.
func (h *handler) decideSafely(ctx context.Context, req engine.Request) (_ map[string]any, _ engine.Verdict, err error) {
	defer func() {
		if r := recover(); r != nil {
			h.log.Error(nil, "Panic", "type", fmt.Sprintf("%T", r), "stack", string(debug.Stack()))
			err = errors.New("an internal error, which the server's log shows")
		}
	}()
	return h.decide(ctx, req)
}

func (h *handler) decode(review admission.Request) (req engine.Request, err error) {
	kind := review.Kind.Kind
	if !slices.Contains(h.kinds, kind) {
		return req, fmt.Errorf("request.kind.kind is %s, and /%s takes %s", finding.Quote(kind), h.name, finding.List(h.kinds))
	}
	req = engine.Request{Namespace: review.Namespace, User: review.UserInfo}
	switch review.Operation {
	case "CREATE":
		req.Object, err = decodeObject(review.Object.Raw, "object", kind)
	case "DELETE":
		req.Old, err = decodeObject(review.OldObject.Raw, "oldObject", kind)
	case "UPDATE":
		if req.Object, err = decodeObject(review.Object.Raw, "object", kind); err == nil {
			req.Old, err = decodeObject(review.OldObject.Raw, "oldObject", kind)
		}
		var options metav1.UpdateOptions
		if json.Unmarshal(review.Options.Raw, &options) == nil {
			req.FieldManager = options.FieldManager
		}
	default:
		err = fmt.Errorf("request.operation is %s, and not CREATE, UPDATE or DELETE", finding.Quote(string(review.Operation)))
	}
	return req, err
}

func decodeObject(raw []byte, name, kind string) (map[string]any, error) {
	var object map[string]any
	if json.Unmarshal(raw, &object) != nil || object == nil {
		return nil, fmt.Errorf("request.%s is not a JSON object", name)
	}
	if object["kind"] != kind {
		return nil, fmt.Errorf("request.%s.kind is not %s", name, kind)
	}
	return object, nil
}

// describe says whose request it was, and nothing of the object's contents.
func describe(webhook string, review admission.Request) []any {
	return []any{
		"webhook", webhook, "operation", review.Operation, "kind", review.Kind.Kind,
		"namespace", finding.Printable(review.Namespace), "name", finding.Printable(review.Name),
		"user", finding.Printable(review.UserInfo.Username), "uid", finding.Printable(string(review.UID)),
	}
}
