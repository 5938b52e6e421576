package operations

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// Each test starts the real server, so that its peak memory is that of one kind of request.

// requestBudgetMiB is half of the Deployment's limit.
const requestBudgetMiB = 256

func launchWithinBudget(t *testing.T) *harness.Process { return launchWithinBudgetOn(t, env) }

func launchWithinBudgetOn(t *testing.T, e *harness.Env) *harness.Process {
	p := e.LaunchCommand(t, exec.Command(env.Binary(t)), service(e), "--cert-source=self-signed").Ready(t)
	NoError(t, e.WaitEnforcing(t.Context()))
	t.Cleanup(func() {
		raceDetector := strings.Contains(os.Getenv("GOFLAGS"), "-race") // which takes several times the memory
		peak := harness.PeakMiB(t, p.Pid)
		t.Logf("peak memory: %.0f MiB", peak)
		if peak > requestBudgetMiB && !raceDetector {
			t.Errorf("the server took %.0f MiB", peak)
		}
	})
	return p
}

func createMany(t *testing.T, u *harness.User, count int, object map[string]any) {
	var creates errgroup.Group
	creates.SetLimit(8)
	for i := range count {
		copied := u.Own(object)
		copied.SetName(fmt.Sprint(copied.GetName(), "-", i))
		creates.Go(func() error { return u.Create(t.Context(), copied) })
	}
	NoError(t, creates.Wait())
}

// It has a cluster of its own, since deleting its instances can outlast the API server's timeout.
func TestOtherTemplatesInstancesCostNeitherMemoryNorTime(t *testing.T) {
	e := ownCluster(t, "default")
	launchWithinBudgetOn(t, e)
	u := e.User(t)
	used := Template(t, "metadata.name: used")
	for _, template := range []map[string]any{used, Template(t, "metadata.name: other")} {
		u.Creates(template).Has()
	}
	dense := Engram(t, "metadata.name: dense", "spec.templateRef.name: other")
	Set(dense, "spec.with.a", slices.Repeat([]any{Value(t, "{a: {a: {}}}")}, 3400))
	createMany(t, u, 220, dense)
	createMany(t, u, 3000, Engram(t, "spec.templateRef.name: other"))
	u.Creates(Engram(t, "metadata.name: the-last", "spec.templateRef.name: used", "spec.with: {}")).Has()

	breaking := "spec: {version: 1.3.0, configSchema: {required: [a]}}"
	u.Patches(used, breaking).Has("catalog.breaks-instances spec").Says("the-last")
	u.Deletes(used).Has("catalog.in-use metadata.name").Says("the-last")
	u.Patches(used, "spec: {version: 1.2.1}").Has()

	for _, hurried := range [][]string{
		{"delete", "engramtemplate", "used"},
		{"patch", "engramtemplate", "used", "--type=merge", "--patch", breaking},
	} {
		output, _ := u.Kubectl(nil, append(hurried, "--request-timeout=1s")...)
		Contains(t, output, "denied the request")
	}
}

func TestAWorkflowThatMultipliesWorkIsRefused(t *testing.T) {
	launchWithinBudget(t)
	u := env.User(t)

	longKey := Workflow(t, harness.On("aws"))
	images := slices.Repeat([]any{Value(t, "{image: a}")}, 5000)
	Set(longKey, "spec.dependencies[0]."+strings.Repeat("k", 100_000)+".containers", images)
	u.Tries(longKey).Has("request.limit spec")

	patched := Workflow(t, harness.On("aws"), "spec.overrides: [{when: {}}]")
	Set(patched, "$trainer.args", slices.Repeat([]any{"a"}, 150_000))
	operation := Value(t, "{op: add, path: /spec/workload/trainJob/trainer/args/0, value: a}")
	Set(patched, "spec.overrides[0].jobTemplatePatch", append(slices.Repeat([]any{operation}, 2047), Value(t, "{op: remove, path: /gone}")))
	u.Tries(patched).Has("request.limit spec.overrides[0].jobTemplatePatch")
}

func TestAnUpdateAsDenseAsTheLimitsAllow(t *testing.T) {
	launchWithinBudget(t)
	for _, mode := range []string{"inline", "annotate"} {
		u := env.User(t)
		w := Workflow(t, harness.On("aws"), "metadata.annotations[gantry.admission/resolve]: "+mode,
			"spec.overrides: [{when: {platform: {equals: aws}}, dependencies: [{apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainingRuntime, metadata: {name: rt, labels: {a: b}}}]}]")
		Set(w, "spec.dependencies[0].x", slices.Repeat([]any{Value(t, "{a: [b, c]}")}, 49_000))
		u.Applies(w).OK()
		u.Applies(Edit(t, w, "spec.dependencies[1]: {apiVersion: v1, kind: Secret, metadata: {name: s}}")).Says("[preflight.scope]")
		u.Deletes(w).OK()
	}
}

func TestStalledBodiesAreCutOffAndKeepNobodyWaiting(t *testing.T) {
	p := launchWithinBudget(t)
	const length = 7_000_000
	head := fmt.Sprintf("POST /validate-catalog HTTP/1.1\r\nHost: gantry\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n", length)
	request := []byte(head + strings.Repeat(" ", length-10))

	// The API server dials ahead, and uses such a connection much later.
	dialer := tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true}}
	spare, err := dialer.DialContext(t.Context(), "tcp", p.Webhook)
	NoError(t, err)
	defer func() { _ = spare.Close() }()

	var stalled errgroup.Group
	for range 80 {
		stalled.Go(func() error {
			connection, err := dialer.DialContext(t.Context(), "tcp", p.Webhook)
			if err != nil {
				return err
			}
			defer func() { _ = connection.Close() }()
			_ = connection.SetDeadline(time.Now().Add(40 * time.Second))
			_, _ = connection.Write(request) // the server may hang up first
			if _, err := io.Copy(io.Discard, connection); errors.Is(err, os.ErrDeadlineExceeded) {
				return errors.New("the server left a stalled connection open")
			}
			return nil
		})
	}
	env.User(t).Tries(Template(t)).Has()
	NoError(t, stalled.Wait())

	_, err = io.WriteString(spare, "GET / HTTP/1.1\r\nHost: gantry\r\nConnection: close\r\n\r\n")
	NoError(t, err)
	answer, err := io.ReadAll(spare)
	NoError(t, err)
	Contains(t, string(answer), "HTTP/1.1 404")
}
