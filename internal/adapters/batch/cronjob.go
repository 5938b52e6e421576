package batch

import (
	"context"
	"slices"
	"strings"

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gantry-admission/gantry/internal/adapters/templated"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/queue"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// maxCronJobName leaves room for the time that ends the name of each Job.
const maxCronJobName = 52

var cronJobController = types.NamespacedName{Namespace: "kube-system", Name: "cronjob-controller"}

// CronJobs is the adapter of a CronJob. One that is suspended is so on purpose, and is judged as any other.
var CronJobs = templated.New(templated.Layout{
	Templates:   []fieldpath.Pattern{"spec.jobTemplate.spec.template"},
	Counts:      []fieldpath.Pattern{"spec.jobTemplate.spec.parallelism", "spec.jobTemplate.spec.completions"},
	Adjustments: []fieldpath.Pattern{"spec.suspend"},
	ManagedBy:   "spec.jobTemplate.spec.managedBy", OwnController: batchv1.JobControllerName,
	Integrations: []string{queue.OfJobs}, IsBuiltIn: true,
}, expandCronJob)

func expandCronJob(_ context.Context, _ cluster.View, o *templated.Object, spec *batchv1.CronJobSpec) workload.Expansion {
	if !o.Request.IsAdmitted() {
		checkCronJob(o, spec)
	}
	path := templated.Spec.Child("jobTemplate")
	pods := podsOfJob(o, path.Child("spec"), &spec.JobTemplate.Spec)
	job := Job{Name: o.GetName(), Replicas: 1, Locate: workload.At(path), RefusalRule: finding.WorkloadSpec}
	step := JobStep(job, PodStep(pods), []types.NamespacedName{cronJobController}, func(*unstructured.Unstructured) *unstructured.Unstructured {
		return workload.FromTemplate(o.At(path), "batch/v1", "Job", o.GetName()+"-00000000", o.Unstructured)
	})
	w := &workload.Workload{PodSets: []*workload.PodSet{pods}, Children: []workload.Step{step}}
	o.Describe(w, path)
	w.Sizes = []workload.Size{sizeOfJob(path.Child("spec"), &spec.JobTemplate.Spec, spec.JobTemplate.Annotations, pods)}
	w.RunsLater, w.IsStored = !w.IsStored, true
	return templated.Workloads(w)
}

func checkCronJob(o *templated.Object, spec *batchv1.CronJobSpec) {
	if len(o.GetName()) > maxCronJobName {
		o.Refuse(templated.NamePath, "has %d characters, and may have %d, since each Job is named after it; shorten it", len(o.GetName()), maxCronJobName)
	}
	schedule := templated.Spec.Child("schedule")
	if strings.Contains(spec.Schedule, "TZ") {
		o.Refuse(schedule, "may not name a time zone; put that in timeZone")
	} else if _, err := cron.ParseStandard(spec.Schedule); err != nil {
		o.Refuse(schedule, `%s is no schedule; write the minute, hour, day, month and weekday, as in "0 2 * * *"`, finding.Quote(spec.Schedule))
	}
	policies := []batchv1.ConcurrencyPolicy{"", batchv1.AllowConcurrent, batchv1.ForbidConcurrent, batchv1.ReplaceConcurrent}
	if !slices.Contains(policies, spec.ConcurrencyPolicy) {
		o.Refuse(templated.Spec.Child("concurrencyPolicy"), "%s is not a known policy; use Allow, Forbid or Replace", finding.Quote(string(spec.ConcurrencyPolicy)))
	}
}
