// Command kueue runs Kueue for TrainJobs and what is made of them. It cannot
// share a process with JobSet, which registers a feature gate of the same name.
package main

import (
	"context"
	"errors"

	trainer "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	configapi "sigs.k8s.io/kueue/apis/config/v1beta2"
	kueuev1beta1 "sigs.k8s.io/kueue/apis/kueue/v1beta1"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	queuecache "sigs.k8s.io/kueue/pkg/cache/queue"
	schedulercache "sigs.k8s.io/kueue/pkg/cache/scheduler"
	"sigs.k8s.io/kueue/pkg/constants"
	"sigs.k8s.io/kueue/pkg/controller/core"
	"sigs.k8s.io/kueue/pkg/controller/core/indexer"
	"sigs.k8s.io/kueue/pkg/controller/jobframework"
	kueuejob "sigs.k8s.io/kueue/pkg/controller/jobs/job"
	kueuejobset "sigs.k8s.io/kueue/pkg/controller/jobs/jobset"
	kueuepod "sigs.k8s.io/kueue/pkg/controller/jobs/pod"
	kueuetrainjob "sigs.k8s.io/kueue/pkg/controller/jobs/trainjob"
	tasindexer "sigs.k8s.io/kueue/pkg/controller/tas/indexer"
	"sigs.k8s.io/kueue/pkg/scheduler"
	"sigs.k8s.io/kueue/pkg/scheduler/preemption/expectations"
	"sigs.k8s.io/kueue/pkg/webhooks"

	"github.com/gantry-admission/gantry/test/stack/manager"
)

func main() {
	manager.Main(runtime.NewSchemeBuilder(kueue.AddToScheme, kueuev1beta1.AddToScheme, trainer.AddToScheme, jobset.AddToScheme), setup)
}

func setup(ctx context.Context, mgr ctrl.Manager) error {
	config := &configapi.Configuration{}
	configapi.SetDefaults_Configuration(config)

	preemptions, requeuer := expectations.New(), queuecache.NewRequeuer()
	admitted := schedulercache.New(mgr.GetClient())
	queues := queuecache.NewManager(mgr.GetClient(), admitted, requeuer, queuecache.WithPreemptionExpectations(preemptions))
	go queues.CleanUpOnContext(ctx)
	go admitted.CleanUpOnContext(ctx)

	options := []jobframework.Option{
		jobframework.WithEnabledFrameworks([]string{kueuetrainjob.FrameworkName, kueuejobset.FrameworkName, kueuejob.FrameworkName, kueuepod.FrameworkName}),
		jobframework.WithManagerName(constants.KueueName),
		jobframework.WithManagedJobsNamespaceSelector(labels.Everything()),
		jobframework.WithCache(admitted),
		jobframework.WithQueues(queues),
	}
	indexesErr := errors.Join(
		indexer.Setup(ctx, mgr.GetFieldIndexer()),
		tasindexer.SetupIndexes(ctx, mgr.GetFieldIndexer()),
		jobframework.SetupIndexes(ctx, mgr.GetFieldIndexer(), options...),
	)
	_, controllersErr := core.SetupControllers(mgr, queues, admitted, config, nil, preemptions, nil)
	_, webhooksErr := webhooks.Setup(mgr, nil)
	recorder := mgr.GetEventRecorderFor(constants.AdmissionName) //nolint:staticcheck // Kueue takes no other
	return errors.Join(
		indexesErr, controllersErr, webhooksErr,
		jobframework.SetupControllers(ctx, mgr, mgr.GetLogger(), options...),
		mgr.Add(requeuer),
		mgr.Add(scheduler.New(queues, admitted, mgr.GetClient(), recorder, scheduler.WithPreemptionExpectations(preemptions))),
	)
}
