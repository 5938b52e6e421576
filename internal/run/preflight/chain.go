package preflight

import (
	"context"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// chain is the JobSet, and below it a Job and a pod for each replicated job. Each is
// made from what admission has left of the one before, as the real ones will be.
type chain struct {
	run *run.Run
	// faults are known without a call. With any, nothing is sent.
	faults     []finding.Finding
	jobSet     link
	jobs, pods []link
}

// link is one object of the chain, and the answer to it.
type link struct {
	// object is the admitted one, or else the one that was sent. It is nil if the chain ended before it.
	object *unstructured.Unstructured
	err    error
	// doubt says why a refusal may be one of Gantry's dry-run, and not of the run.
	doubt string
	// exempt says that the refusal spares the controller that will really create it.
	exempt bool
}

func newChain(r *run.Run) *chain {
	return &chain{run: r, faults: r.CheckJobSet(), jobs: make([]link, len(r.Pods)), pods: make([]link, len(r.Pods))}
}

func (c *chain) send(ctx context.Context, api API) {
	if len(c.faults) > 0 {
		return
	}
	c.jobSet = admit(ctx, api, c.run.JobSet())
	if c.jobSet.stopsRun() {
		return
	}
	calls := newCalls(api)
	for i, pod := range c.run.Pods {
		job := c.run.FirstJob(c.jobSet.object, pod)
		if job == nil || pod.Count() == 0 {
			continue
		}
		calls.Go(func() {
			c.jobs[i] = admit(ctx, api, job)
			if !c.jobs[i].stopsRun() {
				c.pods[i] = admit(ctx, api, c.run.FirstPod(c.jobs[i].object))
			}
		})
	}
	calls.Wait()
}

func admit(ctx context.Context, api API, object *unstructured.Unstructured) link {
	admitted, err := api.Admit(ctx, object)
	if missesOwner(err, object) {
		bare := object.DeepCopy()
		bare.SetOwnerReferences(nil)
		admitted, err = api.Admit(ctx, bare)
		if err == nil {
			admitted.SetOwnerReferences(object.GetOwnerReferences())
		}
		if isPolicyDenial(err) && strings.Contains(strings.ToLower(err.Error()), "owner") {
			return link{object: object, err: err, exempt: true}
		}
	}
	if err == nil {
		return link{object: admitted}
	}
	l := link{object: object, err: err}
	if answer.Classify(err) == answer.Refused {
		l.weighRequester(ctx, api)
	}
	return l
}

// missesOwner reports the refusal of a webhook that has looked the owner up, as Kueue's do.
func missesOwner(err error, object *unstructured.Unstructured) bool {
	owner := object.GetOwnerReferences()[0]
	return isWebhookDenial(err) && (says(err, "owner not found") || says(err, strconv.Quote(owner.Name)+" not found"))
}

func says(err error, text string) bool { return err != nil && strings.Contains(err.Error(), text) }

// stopsRun reports a refusal that the real create would get too, and that does not pass by itself.
func (l link) stopsRun() bool {
	passes := says(l.err, "exceeded quota: ") || says(l.err, `serviceaccount "default" not found`)
	return answer.Classify(l.err) == answer.Refused && l.doubt == "" && !l.exempt && !passes
}
