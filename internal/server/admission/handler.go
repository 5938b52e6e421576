package admission

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/parallel"
	"github.com/gantry-admission/gantry/internal/telemetry"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// decideFunc returns the object to store, if it mutates, and the verdict.
type decideFunc func(context.Context, workload.Request) (map[string]any, engine.Verdict, error)

func handlers(e *engine.Engine, told witnesses, fullTimeout time.Duration, log logr.Logger) map[string]*handler {
	validate := func(ctx context.Context, req workload.Request) (map[string]any, engine.Verdict, error) {
		verdict, err := e.Validate(ctx, req)
		return nil, verdict, err
	}
	bodies, objects := newBodyLimiter(), newObjectLimiter()
	calls := callLimiters{reads: newCallLimiter(), dryRuns: newCallLimiter()}
	byPath := map[string]*handler{}
	serve := func(path, kind string, decide decideFunc) {
		if byPath[path] == nil {
			byPath[path] = &handler{
				name: strings.TrimPrefix(path, "/"), decide: decide, engine: e, fullTimeout: fullTimeout,
				bodies: bodies, objects: objects, calls: calls, witnesses: told, log: log,
			}
		}
		byPath[path].kinds = append(byPath[path].kinds, kind)
	}
	for _, k := range adapters.All {
		serve(k.ValidatePath, k.Kind, validate)
		if k.Templated != nil {
			byPath[k.ValidatePath].fullTimeout, byPath[k.ValidatePath].failsOpen = min(fullTimeout, adapters.WorkloadTimeout), true
		}
		if k.MutatePath != "" {
			serve(k.MutatePath, k.Kind, e.Mutate)
			byPath[k.MutatePath].mutates = true
		}
	}
	return byPath
}

type handler struct {
	name    string
	kinds   []string
	decide  decideFunc
	mutates bool
	// failsOpen says that a review for which there is no memory fails, and so passes, where any other is denied.
	failsOpen bool
	engine    *engine.Engine
	// fullTimeout is the webhook's. A review that has less was hurried by its requester.
	fullTimeout     time.Duration
	bodies, objects memoryLimiter
	calls           callLimiters
	witnesses       witnesses
	log             logr.Logger
}

// outcome is the labels of a decision's metric.
type outcome struct{ kind, decision string }

var unreadable = outcome{kind: "other", decision: "error"}

// ServeHTTP answers one review.
func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	result := h.serve(w, r)
	telemetry.Decisions.WithLabelValues(h.name, result.kind, result.decision).Inc()
	telemetry.ReviewSeconds.WithLabelValues(h.name).Observe(time.Since(start).Seconds())
}

func (h *handler) serve(w http.ResponseWriter, r *http.Request) outcome {
	timeout := timeoutOf(r)
	ctx, cancel := context.WithTimeout(r.Context(), budget(timeout))
	defer cancel()

	releaseBody, err := h.bodies.reserve(ctx, bodySize(r))
	if err != nil {
		return h.turnAway(w, skipBody(ctx, w, r))
	}
	defer releaseBody()
	body, err := readBody(ctx, w, r)
	if err != nil {
		writeResponse(w, "", malformed(err))
		return unreadable
	}
	decodedSize := untyped.DecodedSize(body)
	releaseObjects, err := h.objects.reserve(ctx, decodedSize)
	if err != nil {
		return h.turnAway(w, body[:min(len(body), headBytes)])
	}
	defer releaseObjects()

	review, err := decodeReview(body)
	var req workload.Request
	if err == nil {
		req, err = h.request(review)
	}
	if err != nil {
		writeResponse(w, review.UID, malformed(err))
		return unreadable
	}
	review.Object, review.OldObject = nil, nil // they are decoded now
	req.Hurried = timeout < h.fullTimeout
	stored, verdict, err := h.decideWithinBudget(ctx, req, decodedSize)
	if err != nil {
		h.log.Error(err, "Could not decide", describe(h.name, review)...)
		writeFailure(w, err)
		return outcome{kind: review.Kind.Kind, decision: "error"}
	}
	var patch []jsonpatch.Operation
	if stored != nil && !verdict.Denied() {
		patch = diff(req.Object, stored, "")
	}
	h.witnesses.tell(review, req, verdict, h.engine.Policy().IsGitOps(req.User))
	return h.answer(w, review, verdict, patch)
}

// turnAway denies a review that could reserve no memory. Failing the call would not do:
// deletes and the controller's creates fail open, and anyone can make a crowd.
func (h *handler) turnAway(w http.ResponseWriter, head []byte) outcome {
	review, _ := decodeReview(head)
	if h.failsOpen || review.UID == "" || !slices.Contains(h.kinds, review.Kind.Kind) {
		writeFailure(w, errNoMemory)
		return unreadable
	}
	return h.answer(w, review, h.engine.TurnAway(review.Namespace, errNoMemory), nil)
}

func (h *handler) answer(w http.ResponseWriter, review review, verdict engine.Verdict, patch []jsonpatch.Operation) outcome {
	for _, ruling := range verdict.Rulings {
		telemetry.Findings.WithLabelValues(string(ruling.Rule), string(ruling.Action)).Inc()
	}
	response := respond(verdict)
	response.AuditAnnotations = auditAnnotations(verdict, h.mutates)
	setPatch(response, patch)
	decision := "allowed"
	if verdict.Denied() {
		decision = "denied"
	}
	h.logRefusal("Denied", review, verdict.With(finding.Deny))
	h.logRefusal("Would deny", review, verdict.With(finding.WouldDeny))
	writeResponse(w, review.UID, response)
	return outcome{kind: review.Kind.Kind, decision: decision}
}

func (h *handler) logRefusal(message string, review review, found []finding.Finding) {
	if len(found) > 0 {
		h.log.Info(message, append(describe(h.name, review), "rules", rulesOf(found), "paths", pathsOf(found))...)
	}
}

// decideWithinBudget turns a review away that could not read all it needs, or a crowd would turn a denial into a warning.
func (h *handler) decideWithinBudget(ctx context.Context, req workload.Request, decodedSize int64) (map[string]any, engine.Verdict, error) {
	budget := newCallBudget(h.calls, decodedSize)
	defer budget.close()
	ctx, cancel := context.WithCancel(cluster.WithBudget(ctx, budget))
	defer cancel()
	stored, verdict, err := h.decideSafely(ctx, req)
	switch isStarved := budget.isStarved.Load(); {
	case isStarved && h.failsOpen:
		return nil, engine.Verdict{}, errNoMemory
	case isStarved:
		return nil, h.engine.TurnAway(req.Namespace, errNoMemory), nil
	}
	return stored, verdict, err
}

// decideSafely makes a panic a failure of the call, so that the failure policy decides.
func (h *handler) decideSafely(ctx context.Context, req workload.Request) (stored map[string]any, verdict engine.Verdict, err error) {
	cause := parallel.Catch(func() { stored, verdict, err = h.decide(ctx, req) })
	if cause != nil {
		h.log.Error(nil, "Panic", "type", cause.Type, "stack", cause.Stack)
		err = errors.New("an internal error, which the server's log shows")
	}
	return stored, verdict, err
}

func (h *handler) request(review review) (req workload.Request, err error) {
	kind := review.Kind.Kind
	if !slices.Contains(h.kinds, kind) {
		return req, fmt.Errorf("request.kind.kind is %s, and /%s takes %s", finding.Quote(kind), h.name, finding.List(h.kinds))
	}
	req = workload.Request{Namespace: review.Namespace, User: review.UserInfo, FieldManager: review.Options.FieldManager, DryRun: review.DryRun}
	operation := review.Operation
	if operation != admissionv1.Create && operation != admissionv1.Update && operation != admissionv1.Delete {
		return req, fmt.Errorf("request.operation is %s, and not CREATE, UPDATE or DELETE", finding.Quote(string(operation)))
	}
	var versions untyped.Versions
	if operation != admissionv1.Delete {
		req.Object, req.Oversized, err = decodeObject(&versions, review.Object, "object", kind)
	}
	if operation != admissionv1.Create && err == nil {
		req.Old, _, err = decodeObject(&versions, review.OldObject, "oldObject", kind)
	}
	return req, err
}

// describe says whose request it was, and nothing of the object's contents.
func describe(webhook string, review review) []any {
	return []any{
		"webhook", webhook, "operation", review.Operation, "kind", review.Kind.Kind,
		"namespace", finding.Printable(review.Namespace), "name", finding.Printable(review.Name),
		"user", finding.Printable(review.UserInfo.Username), "uid", finding.Printable(string(review.UID)), "dryRun", review.DryRun,
	}
}
