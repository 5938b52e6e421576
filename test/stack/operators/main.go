// Command operators runs the controllers of MPIJobs, PyTorchJobs, Ray's kinds and LeaderWorkerSets.
package main

import (
	"context"
	"errors"

	mpioptions "github.com/kubeflow/mpi-operator/cmd/mpi-operator/app/options"
	mpiclient "github.com/kubeflow/mpi-operator/pkg/client/clientset/versioned"
	mpiinformers "github.com/kubeflow/mpi-operator/pkg/client/informers/externalversions"
	mpicontroller "github.com/kubeflow/mpi-operator/pkg/controller"
	training "github.com/kubeflow/training-operator/pkg/apis/kubeflow.org/v1"
	trainingconfig "github.com/kubeflow/training-operator/pkg/config"
	"github.com/kubeflow/training-operator/pkg/controller.v1/common"
	"github.com/kubeflow/training-operator/pkg/controller.v1/pytorch"
	pytorchwebhook "github.com/kubeflow/training-operator/pkg/webhooks/pytorch"
	rayv1 "github.com/ray-project/kuberay/ray-operator/apis/ray/v1"
	"github.com/ray-project/kuberay/ray-operator/controllers/ray"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	ctrl "sigs.k8s.io/controller-runtime"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"
	lws "sigs.k8s.io/lws/api/leaderworkerset/v1"
	lwscontrollers "sigs.k8s.io/lws/pkg/controllers"
	lwswebhooks "sigs.k8s.io/lws/pkg/webhooks"

	"github.com/gantry-admission/gantry/test/stack/manager"
)

// workers is the number of objects of a kind that are reconciled at once.
const workers = 4

func main() {
	manager.Main(runtime.NewSchemeBuilder(training.AddToScheme, rayv1.AddToScheme, lws.AddToScheme), setup)
}

func setup(ctx context.Context, mgr ctrl.Manager) error {
	return errors.Join(setUpMPI(ctx, mgr), setUpPyTorch(mgr), setUpRay(ctx, mgr), setUpLeaderWorkerSets(mgr))
}

func setUpMPI(ctx context.Context, mgr ctrl.Manager) error {
	kube, mpi := kubernetes.NewForConfigOrDie(mgr.GetConfig()), mpiclient.NewForConfigOrDie(mgr.GetConfig())
	builtIn, own := informers.NewSharedInformerFactory(kube, 0), mpiinformers.NewSharedInformerFactory(mpi, 0)
	core := builtIn.Core().V1()
	controller, err := mpicontroller.NewMPIJobController(ctx, kube, mpi, nil, nil,
		core.ConfigMaps(), core.Secrets(), core.Services(), builtIn.Batch().V1().Jobs(), core.Pods(), builtIn.Scheduling().V1().PriorityClasses(),
		own.Kubeflow().V2beta1().MPIJobs(), &mpioptions.ServerOption{ControllerRateLimit: 100, ControllerBurst: 1000})
	if err != nil {
		return err
	}
	return mgr.Add(ctrlmanager.RunnableFunc(func(ctx context.Context) error {
		builtIn.Start(ctx.Done())
		own.Start(ctx.Done())
		return controller.Run(workers, ctx.Done())
	}))
}

func setUpPyTorch(mgr ctrl.Manager) error {
	trainingconfig.Config.PyTorchInitContainerImage = trainingconfig.PyTorchInitContainerImageDefault
	trainingconfig.Config.PyTorchInitContainerMaxTries = trainingconfig.PyTorchInitContainerMaxTriesDefault
	return errors.Join(
		pytorch.NewReconciler(mgr, common.GenNonGangSchedulerSetupFunc()).SetupWithManager(mgr, workers),
		pytorchwebhook.SetupWebhook(mgr),
	)
}

func setUpRay(ctx context.Context, mgr ctrl.Manager) error {
	return errors.Join(
		ray.NewReconciler(ctx, mgr, ray.RayClusterReconcilerOptions{}).SetupWithManager(mgr, workers),
		ray.NewRayServiceReconciler(ctx, mgr, noDashboard{}).SetupWithManager(mgr, workers),
		ray.NewRayJobReconciler(ctx, mgr, ray.RayJobReconcilerOptions{}, noDashboard{}).SetupWithManager(mgr, workers),
	)
}

func setUpLeaderWorkerSets(mgr ctrl.Manager) error {
	recorder := mgr.GetEventRecorder("leaderworkerset")
	return errors.Join(
		lwscontrollers.SetupIndexes(mgr.GetFieldIndexer()),
		lwscontrollers.NewLeaderWorkerSetReconciler(mgr.GetClient(), mgr.GetScheme(), recorder).SetupWithManager(mgr),
		lwscontrollers.NewPodReconciler(mgr.GetClient(), mgr.GetScheme(), recorder, nil).SetupWithManager(mgr),
		lwswebhooks.SetupLeaderWorkerSetWebhook(mgr),
		lwswebhooks.NewPodWebhook(nil).Setup(mgr),
	)
}
