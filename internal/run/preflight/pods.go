package preflight

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// A runtime's templates get only the CRD's schema. JobSet, Kubernetes' validation and
// the namespace's admission first see them when the run starts, unless they are asked now.

// readChain reports the first object of each branch that would be refused.
func (r *reading) readChain() []finding.Finding {
	if len(r.chain.faults) > 0 {
		return r.chain.faults
	}
	// JobSet comes with Trainer, so without it this is a cluster for trying things out, and its usual faults are known.
	found := r.readLink(r.chain.jobSet, nil, func(cause metav1.StatusCause) finding.Finding {
		return finding.New(finding.PreflightJobSet, r.run.LocateJobSet(cmp.Or(cause.Field, "spec")), "the run's JobSet would be refused: %s", cause.Message)
	})
	for i, pod := range r.run.Pods {
		if pod.Spec.RestartPolicy == corev1.RestartPolicyAlways {
			found = append(found, r.podFault(pod, "spec.restartPolicy", run.RestartsAlways))
			continue
		}
		found = append(found, r.readLink(r.chain.jobs[i], pod, func(cause metav1.StatusCause) finding.Finding { return r.jobFault(pod, cause) })...)
		found = append(found, r.readPod(i)...)
	}
	return found
}

// readLink words each cause of a refusal, and notes a call that settled nothing. The pod is nil for the JobSet.
func (r *reading) readLink(l link, pod *run.Pod, word func(metav1.StatusCause) finding.Finding) (found []finding.Finding) {
	if l.object == nil {
		return nil
	}
	what, path := "the JobSet", r.run.LocateJobSet("spec")
	if pod != nil {
		what = l.object.GetKind() + "/" + pod.Job
		path, _ = pod.Locate("spec")
	}
	if l.err == nil {
		r.Created = append(r.Created, l.object)
	}
	switch {
	case l.stopsRun():
		for _, cause := range answer.Causes(l.err) {
			found = append(found, word(cause))
		}
	case l.exempt:
		r.Withheld = append(r.Withheld, finding.Printable("admission of "+what+", which goes by its creator"))
	case l.doubt != "":
		r.Doubt(what, path, l.doubt)
	case says(l.err, "exceeded quota: ") && l.object.GetKind() != "Pod" && !r.in.Started:
		// Fit adds up the quota of the pods.
		found = append(found, finding.New(finding.FitBusy, path,
			"the namespace has no room now for %s: %s; wait for others to end, or have the quota raised", what, l.err))
	case answer.Classify(l.err) == answer.NotChecked:
		r.NotChecked = append(r.NotChecked, "Kubernetes' validation of the pods")
	default:
		r.NoteUnanswered(what, path, l.err)
	}
	return found
}

func (r *reading) jobFault(pod *run.Pod, cause metav1.StatusCause) finding.Finding {
	if podField, ofPod := strings.CutPrefix(cause.Field, "spec.template."); ofPod {
		return r.podFault(pod, podField, cause.Message)
	}
	return finding.New(finding.PreflightJobSet, r.run.LocateJob(pod, "template."+cmp.Or(cause.Field, "spec")), "the Job of %s would be refused: %s", finding.Quote(pod.Job), cause.Message)
}

func (r *reading) podFault(pod *run.Pod, podField, problem string) finding.Finding {
	path, inManifest := pod.Locate(podField)
	if !inManifest {
		problem = "in the " + r.run.Runtime.Ref.Kind + " " + finding.Quote(r.run.Runtime.Ref.Name) + ", " + podField + ": " + problem
	}
	return finding.New(finding.PreflightPod, path, "Kubernetes would refuse the pods of job %s: %s", finding.Quote(pod.Job), problem)
}

// readPod takes the API server's word for a pod, and Gantry's own where there is none.
func (r *reading) readPod(i int) []finding.Finding {
	l, pod := r.chain.pods[i], r.run.Pods[i]
	needed := neededObject.FindStringSubmatch(fmt.Sprint(l.err))
	if needed != nil && l.stopsRun() {
		// A command may have it among its files, to be applied along with the run.
		need := podNeeds[needed[1]+needed[2]+needed[3]]
		name := need.name(pod.Spec)
		if _, err := r.api.Get(r.ctx, need.kind, r.in.Namespace, name); err != nil {
			return []finding.Finding{r.missing(pod, need)}
		}
		return r.derived[i]
	}
	found := r.readLink(l, pod, func(cause metav1.StatusCause) finding.Finding {
		if apierrors.IsInvalid(l.err) && !isPolicyDenial(l.err) {
			return r.podFault(pod, cause.Field, cause.Message)
		}
		return refusedByNamespace(pod, cause.Message)
	})
	if l.object != nil && l.err != nil && !l.stopsRun() && !says(l.err, "exceeded quota: ") {
		found = append(found, r.derived[i]...)
	}
	return found
}

var podPrefix = regexp.MustCompile(`^pods "[^"]*" is forbidden: `)

// refusedByNamespace points at the part of a pod that an admission plugin speaks of.
func refusedByNamespace(pod *run.Pod, message string) finding.Finding {
	message = podPrefix.ReplaceAllString(message, "")
	path, _ := pod.Locate("spec")
	fix := "change the pod, or use a namespace that allows it"
	switch {
	case strings.HasPrefix(message, "violates PodSecurity"):
		fix = "change the pod, or use a namespace whose label pod-security.kubernetes.io/enforce allows it"
	case strings.Contains(message, " per Container") || strings.Contains(message, " per Pod"):
		path = pod.LocateResources()
		fix = "ask for what the namespace's LimitRange allows"
	case strings.HasPrefix(message, "failed quota"):
		path = pod.LocateResources()
		fix = "set those, or give the namespace a LimitRange with defaults"
	}
	return finding.New(finding.PreflightAdmission, path, "the namespace would refuse the pods of job %s: %s; %s", finding.Quote(pod.Job), clip(message), fix)
}

// need is an object without which a pod is not admitted.
type need struct {
	kind     schema.GroupKind
	podField string
	name     func(corev1.PodSpec) string
}

var (
	neededObject = regexp.MustCompile(`is forbidden: (?:error looking up (service account)|no (PriorityClass) with name|pod rejected: (RuntimeClass) "[^"]*" not found)`)
	podNeeds     = map[string]need{
		"service account": {
			kind: schema.GroupKind{Kind: "ServiceAccount"}, podField: "spec.serviceAccountName",
			name: func(p corev1.PodSpec) string { return cmp.Or(p.ServiceAccountName, p.DeprecatedServiceAccount) },
		},
		"PriorityClass": {
			kind: schema.GroupKind{Group: "scheduling.k8s.io", Kind: "PriorityClass"}, podField: "spec.priorityClassName",
			name: func(p corev1.PodSpec) string { return p.PriorityClassName },
		},
		"RuntimeClass": {
			kind: schema.GroupKind{Group: "node.k8s.io", Kind: "RuntimeClass"}, podField: "spec.runtimeClassName",
			name: func(p corev1.PodSpec) string { return ptr.Deref(p.RuntimeClassName, "") },
		},
	}
)

func (r *reading) missing(pod *run.Pod, n need) finding.Finding {
	path, _ := pod.Locate(n.podField)
	name := n.name(pod.Spec)
	others, _ := r.api.List(r.ctx, n.kind, r.in.Namespace) // the hint can do without
	return finding.New(finding.PreflightAdmission, path, "there is no %s %s, so the pods of job %s would be refused; %s",
		n.kind.Kind, finding.Quote(name), finding.Quote(pod.Job), finding.Hint(name, run.Names(others), "create it, or name one that exists"))
}

// clip leaves room for the fix after the API server's words.
func clip(message string) string {
	const most = 750
	if len(message) <= most {
		return message
	}
	return strings.ToValidUTF8(message[:most], "") + "..."
}
