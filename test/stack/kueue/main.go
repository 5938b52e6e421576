// Command kueue runs Kueue for the kinds that Gantry judges. It cannot
// share a process with JobSet, which registers a feature gate of the same name.
package main

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	configapi "sigs.k8s.io/kueue/apis/config/v1beta2"
	kueuev1beta1 "sigs.k8s.io/kueue/apis/kueue/v1beta1"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	queuecache "sigs.k8s.io/kueue/pkg/cache/queue"
	schedulercache "sigs.k8s.io/kueue/pkg/cache/scheduler"
	"sigs.k8s.io/kueue/pkg/constants"
	"sigs.k8s.io/kueue/pkg/controller/core"
	"sigs.k8s.io/kueue/pkg/controller/core/indexer"
	"sigs.k8s.io/kueue/pkg/controller/jobframework"
	_ "sigs.k8s.io/kueue/pkg/controller/jobs/deployment"               // registers its integration
	_ "sigs.k8s.io/kueue/pkg/controller/jobs/job"                      // registers its integration
	_ "sigs.k8s.io/kueue/pkg/controller/jobs/jobset"                   // registers its integration
	_ "sigs.k8s.io/kueue/pkg/controller/jobs/kubeflow/jobs/pytorchjob" // registers its integration
	_ "sigs.k8s.io/kueue/pkg/controller/jobs/leaderworkerset"          // registers its integration
	_ "sigs.k8s.io/kueue/pkg/controller/jobs/mpijob"                   // registers its integration
	_ "sigs.k8s.io/kueue/pkg/controller/jobs/pod"                      // registers its integration
	_ "sigs.k8s.io/kueue/pkg/controller/jobs/raycluster"               // registers its integration
	_ "sigs.k8s.io/kueue/pkg/controller/jobs/rayjob"                   // registers its integration
	_ "sigs.k8s.io/kueue/pkg/controller/jobs/rayservice"               // registers its integration
	_ "sigs.k8s.io/kueue/pkg/controller/jobs/statefulset"              // registers its integration
	_ "sigs.k8s.io/kueue/pkg/controller/jobs/trainjob"                 // registers its integration
	"sigs.k8s.io/kueue/pkg/controller/tas"
	tasindexer "sigs.k8s.io/kueue/pkg/controller/tas/indexer"
	"sigs.k8s.io/kueue/pkg/scheduler"
	"sigs.k8s.io/kueue/pkg/scheduler/preemption/expectations"
	"sigs.k8s.io/kueue/pkg/webhooks"

	"github.com/gantry-admission/gantry/test/stack/manager"
)

func main() {
	kinds := runtime.NewSchemeBuilder(kueue.AddToScheme, kueuev1beta1.AddToScheme)
	_ = jobframework.ForEachIntegration(func(_ string, integration jobframework.IntegrationCallbacks) error {
		if integration.AddToScheme != nil {
			kinds.Register(integration.AddToScheme)
		}
		return nil
	}) // it returns only the function's error
	manager.Main(kinds, setup)
}

func setup(ctx context.Context, mgr ctrl.Manager) error {
	config, err := readConfig(ctx, mgr.GetAPIReader())
	if err != nil {
		return err
	}
	namespaces, err := metav1.LabelSelectorAsSelector(config.ManagedJobsNamespaceSelector)
	if err != nil {
		return err
	}
	excluded, transformations := config.Resources.ExcludeResourcePrefixes, config.Resources.Transformations

	preemptions, requeuer := expectations.New(), queuecache.NewRequeuer()
	admitted := schedulercache.New(mgr.GetClient(), schedulercache.WithExcludedResourcePrefixes(excluded), schedulercache.WithResourceTransformations(transformations))
	queues := queuecache.NewManager(mgr.GetClient(), admitted, requeuer, queuecache.WithPreemptionExpectations(preemptions),
		queuecache.WithExcludedResourcePrefixes(excluded), queuecache.WithResourceTransformations(transformations))
	go queues.CleanUpOnContext(ctx)
	go admitted.CleanUpOnContext(ctx)

	options := []jobframework.Option{
		jobframework.WithEnabledFrameworks(config.Integrations.Frameworks),
		jobframework.WithManagerName(constants.KueueName),
		jobframework.WithManagedJobsNamespaceSelector(namespaces),
		jobframework.WithCache(admitted),
		jobframework.WithQueues(queues),
	}
	indexesErr := errors.Join(
		indexer.Setup(ctx, mgr.GetFieldIndexer()),
		tasindexer.SetupIndexes(ctx, mgr.GetFieldIndexer()),
		jobframework.SetupIndexes(ctx, mgr.GetFieldIndexer(), options...),
	)
	_, controllersErr := core.SetupControllers(mgr, queues, admitted, config, nil, preemptions, nil)
	_, topologyErr := tas.SetupControllers(mgr, queues, admitted, config, nil)
	_, webhooksErr := webhooks.Setup(mgr, nil)
	recorder := mgr.GetEventRecorderFor(constants.AdmissionName) //nolint:staticcheck // Kueue takes no other
	return errors.Join(
		indexesErr, controllersErr, topologyErr, webhooksErr,
		jobframework.SetupControllers(ctx, mgr, mgr.GetLogger(), options...),
		mgr.Add(requeuer),
		mgr.Add(scheduler.New(queues, admitted, mgr.GetClient(), recorder, scheduler.WithPreemptionExpectations(preemptions))),
	)
}

// readConfig reads the ConfigMap that Kueue's own install mounts.
func readConfig(ctx context.Context, from client.Reader) (*configapi.Configuration, error) {
	var configMap corev1.ConfigMap
	if err := from.Get(ctx, client.ObjectKey{Namespace: "kueue-system", Name: "kueue-manager-config"}, &configMap); err != nil {
		return nil, err
	}
	config := &configapi.Configuration{}
	err := yaml.Unmarshal([]byte(configMap.Data["controller_manager_config.yaml"]), config)
	configapi.SetDefaults_Configuration(config)
	return config, err
}
