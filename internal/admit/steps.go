package admit

import (
	"context"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// A template gets only its CRD's schema. Kubernetes' validation and the namespace's admission first
// see it when the workload starts, unless they are asked now. Each object is made from what
// admission has left of the one before, as the real ones will be.

// creation is one step of a workload, and the answer to its dry-run.
type creation struct {
	workload.Step
	// object is the admitted one, or else the one that was built.
	object  *unstructured.Unstructured
	wasSent bool
	err     error
	// doubt says why a refusal may be only of Gantry's dry-run, and not of the real create.
	doubt string
	// sparesCreator says that the refusal does not hold for the controller that will really create the object.
	sparesCreator bool
	// derivedFaults are the refusals of a Pod that Gantry has worked out by itself.
	derivedFaults []finding.Finding
	children      []*creation
}

// createAll builds the objects of some steps. It sends each whose parent would be created.
func (c *checker) createAll(steps []workload.Step, parent *unstructured.Unstructured, isParentCreated bool) []*creation {
	creations := make([]*creation, len(steps))
	if len(steps) == 1 {
		creations[0] = c.create(steps[0], parent, isParentCreated)
		return creations
	}
	calls := cluster.NewCalls(c.api)
	for i, step := range steps {
		calls.Go(func() { creations[i] = c.create(step, parent, isParentCreated) })
	}
	calls.Wait()
	return creations
}

func (c *checker) create(step workload.Step, parent *unstructured.Unstructured, isParentCreated bool) *creation {
	cr := &creation{Step: step, object: step.Build(parent)}
	if cr.object == nil {
		return cr
	}
	if step.PodSet != nil {
		c.turn().Likeliest(step.PodSet).Flavor.AddTo(cr.object)
		isParentCreated = isParentCreated && !c.turn().RunsElsewhere
	}
	switch {
	case !isParentCreated || len(step.Faults) > 0 || step.IsNeverCreated:
	case step.IsAdmitted:
		cr.wasSent = true
	default:
		cr.send(c.ctx, withoutAccount{API: c.api, isGenerated: func(name string) bool { return c.Generates("ServiceAccount", name) }})
	}
	cr.children = c.createAll(step.Children, cr.object, cr.wasSent && !cr.isRefused())
	return cr
}

func (cr *creation) send(ctx context.Context, api cluster.API) {
	cr.wasSent = true
	if cr.PodSet != nil {
		removeAnnotation(cr.object, yuniKornUser)
	}
	admitted, err := api.Admit(ctx, cr.object)
	if cr.PodSet != nil && answer.Classify(err) == answer.NameTaken {
		cr.object.SetName(cr.object.GetName() + unusedOrdinal)
		admitted, err = api.Admit(ctx, cr.object)
	}
	if missesPodGroup(err) {
		removeAnnotation(cr.object, volcanoGroup)
		admitted, err = api.Admit(ctx, cr.object)
	}
	if missesOwner(err, cr.object) {
		admitted, err = admitWithoutOwner(ctx, api, cr.object)
		cr.sparesCreator = isPolicyDenial(err) && strings.Contains(strings.ToLower(err.Error()), "owner")
	}
	cr.err = err
	switch {
	case err == nil:
		cr.object = admitted
	case answer.Classify(err) == answer.Refused && !cr.sparesCreator:
		cr.weighRequester(ctx, api)
	}
}

const (
	// unusedOrdinal ends the name of a pod whose own is taken, as by the pod that an update replaces.
	unusedOrdinal = "99999"
	// yuniKornUser is stamped on a Job's template by YuniKorn, which then takes it on a pod only from kube-system.
	yuniKornUser = "yunikorn.apache.org/user.info"
	// volcanoGroup names a pod's PodGroup, which its controller will have made by then.
	volcanoGroup = "scheduling.k8s.io/group-name"
)

func removeAnnotation(object *unstructured.Unstructured, key string) {
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", key)
}

// missesPodGroup reports the refusal of Volcano 1.11 and earlier.
func missesPodGroup(err error) bool {
	return isWebhookDenial(err) && says(err, "failed to get PodGroup")
}

// missesOwner reports the refusal of a webhook that has looked the owner up, as Kueue's do.
func missesOwner(err error, object *unstructured.Unstructured) bool {
	return isWebhookDenial(err) && slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return says(err, "owner not found") || says(err, strconv.Quote(owner.Name)+" not found")
	})
}

func admitWithoutOwner(ctx context.Context, api cluster.API, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	orphan := object.DeepCopy()
	orphan.SetOwnerReferences(nil)
	admitted, err := api.Admit(ctx, orphan)
	if err == nil {
		admitted.SetOwnerReferences(object.GetOwnerReferences())
	}
	return admitted, err
}

func says(err error, text string) bool { return err != nil && strings.Contains(err.Error(), text) }

func exceedsQuota(err error) bool { return says(err, "exceeded quota: ") }

// isRefused reports a refusal that the real create would get too, and that does not pass by itself.
func (cr *creation) isRefused() bool {
	passes := exceedsQuota(cr.err) || says(cr.err, `serviceaccount "default" not found`)
	return answer.Classify(cr.err) == answer.Refused && cr.doubt == "" && !cr.sparesCreator && !passes
}

// flatten returns the creations that have an object, each before its children.
func flatten(creations []*creation) (all []*creation) {
	for _, cr := range creations {
		if cr.object != nil {
			all = append(append(all, cr), flatten(cr.children)...)
		}
	}
	return all
}

func objectsOf(creations []*creation) (objects []*unstructured.Unstructured) {
	for _, cr := range flatten(creations) {
		objects = append(objects, cr.object)
	}
	return objects
}

// readCreations returns the findings of the first object of each branch that would be refused.
func (c *checker) readCreations(creations []*creation) (found []finding.Finding) {
	for _, cr := range creations {
		switch {
		case !cr.wasSent:
			found = append(found, cr.Faults...)
		case cr.PodSet != nil:
			found = append(found, c.readPod(cr)...)
		default:
			found = append(found, c.readCreation(cr, cr.Refusal)...)
		}
		if cr.wasSent {
			found = append(found, c.readCreations(cr.children)...)
		}
	}
	return found
}

// readCreation words each cause of a refusal, and returns a gap for a call that settled nothing.
func (c *checker) readCreation(cr *creation, word func(metav1.StatusCause) finding.Finding) (found []finding.Finding) {
	switch {
	case cr.isRefused():
		for _, cause := range answer.Causes(cr.err) {
			cause.Message = c.Cite(cause.Message)
			found = append(found, word(cause))
		}
	case cr.sparesCreator:
		found = append(found, finding.NotAllowed("admission of "+cr.Name+", which goes by its creator"))
	case cr.doubt != "":
		found = append(found, finding.CouldNotCheck(cr.Path, cr.doubt, cr.Name))
	case exceedsQuota(cr.err): // the stage queue adds up all that the workload takes
	case answer.Classify(cr.err) == answer.NotChecked:
		found = append(found, finding.NotChecked("Kubernetes' validation of the pods"))
	default:
		// A kind that is not served leaves no gap: such a cluster is for trying things out, and the usual faults are known.
		found = workload.Unanswered(cr.Name, cr.Path, cr.err)
	}
	return found
}
