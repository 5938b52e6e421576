package webhooks

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"time"

	"github.com/gantry-admission/gantry/internal/preflight"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admission/v1"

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
	byPath, shared := map[string]http.Handler{}, newRoom()
	for _, h := range []*handler{
		{name: "mutate-workflow", kinds: workflows, decide: e.Mutate},
		{name: "validate-workflow", kinds: workflows, decide: validate},
		{name: "validate-catalog", kinds: catalogKinds, decide: validate},
	} {
		h.log, h.room = log, shared
		byPath["/"+h.name] = h
	}
	return byPath
}

type handler struct {
	name   string
	kinds  []string
	decide decideFunc
	room   room
	log    logr.Logger
}

// ServeHTTP answers one review.
func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	kind, decision := "other", "error"
	defer func() {
		metrics.Decisions.WithLabelValues(h.name, kind, decision).Inc()
		metrics.ReviewSeconds.WithLabelValues(h.name).Observe(time.Since(start).Seconds())
	}()
	ctx, cancel := context.WithTimeout(r.Context(), budget(r.URL.Query().Get("timeout")))
	defer cancel()

	body, err := readBody(w, r)
	if err != nil {
		writeResponse(w, "", malformed(err))
		return
	}
	leave, err := h.room.enter(ctx, body)
	if err != nil {
		h.log.Error(err, "Could not decide", "webhook", h.name, "bytes", len(body))
		writeFailure(w, err)
		return
	}
	defer leave()
	kind, decision = h.answer(ctx, w, body)
}

// answer returns the labels of its decision, for the metric.
func (h *handler) answer(ctx context.Context, w http.ResponseWriter, body []byte) (kind, decision string) {
	review, err := decodeReview(body)
	var req engine.Request
	if err == nil {
		req, err = h.request(review)
	}
	if err != nil {
		writeResponse(w, review.UID, malformed(err))
		return "other", "error"
	}
	stored, verdict, err := h.decideSafely(ctx, req)
	if err != nil {
		h.log.Error(err, "Could not decide", describe(h.name, review)...)
		writeFailure(w, err)
		return review.Kind.Kind, "error"
	}
	for _, ruling := range verdict.Rulings {
		metrics.Findings.WithLabelValues(string(ruling.Rule), string(ruling.Action)).Inc()
	}

	response := respond(verdict)
	if decision = "allowed"; verdict.Denied() {
		decision = "denied"
		h.log.Info("Denied", append(describe(h.name, review), "rules", rulesOf(verdict.With(finding.Deny)))...)
	} else if stored != nil {
		setPatch(response, diff(req.Object, stored, ""))
	}
	writeResponse(w, review.UID, response)
	return review.Kind.Kind, decision
}

// decideSafely makes a panic a failure of the call, so that the failure policy decides.
func (h *handler) decideSafely(ctx context.Context, req engine.Request) (_ map[string]any, _ engine.Verdict, err error) {
	defer func() {
		if r := recover(); r != nil {
			cause, _ := r.(*preflight.Panic)
			if cause == nil {
				cause = &preflight.Panic{Type: fmt.Sprintf("%T", r), Stack: string(debug.Stack())}
			}
			h.log.Error(nil, "Panic", "type", cause.Type, "stack", cause.Stack)
			err = errors.New("an internal error, which the server's log shows")
		}
	}()
	return h.decide(ctx, req)
}

func (h *handler) request(review review) (req engine.Request, err error) {
	kind := review.Kind.Kind
	if !slices.Contains(h.kinds, kind) {
		return req, fmt.Errorf("request.kind.kind is %s, and /%s takes %s", finding.Quote(kind), h.name, finding.List(h.kinds))
	}
	req = engine.Request{Namespace: review.Namespace, User: review.UserInfo, FieldManager: review.Options.FieldManager}
	switch review.Operation {
	case admissionv1.Create:
		req.Object, err = asObject(review.Object, "object", kind)
	case admissionv1.Delete:
		req.Old, err = asObject(review.OldObject, "oldObject", kind)
	case admissionv1.Update:
		if req.Object, err = asObject(review.Object, "object", kind); err == nil {
			req.Old, err = asObject(review.OldObject, "oldObject", kind)
		}
	default:
		err = fmt.Errorf("request.operation is %s, and not CREATE, UPDATE or DELETE", finding.Quote(string(review.Operation)))
	}
	return req, err
}

func asObject(decoded freeForm, name, kind string) (map[string]any, error) {
	object, ok := decoded.value.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("request.%s is not a JSON object", name)
	}
	if object["kind"] != kind {
		return nil, fmt.Errorf("request.%s.kind is not %s", name, kind)
	}
	return object, nil
}

// describe says whose request it was, and nothing of the object's contents.
func describe(webhook string, review review) []any {
	return []any{
		"webhook", webhook, "operation", review.Operation, "kind", review.Kind.Kind,
		"namespace", finding.Printable(review.Namespace), "name", finding.Printable(review.Name),
		"user", finding.Printable(review.UserInfo.Username), "uid", finding.Printable(string(review.UID)),
	}
}
