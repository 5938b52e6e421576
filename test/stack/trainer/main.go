// Command trainer runs Kubeflow Trainer and JobSet.
package main

import (
	"context"
	"errors"
	"flag"

	configapi "github.com/kubeflow/trainer/v2/pkg/apis/config/v1alpha1"
	trainer "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	trainercontrollers "github.com/kubeflow/trainer/v2/pkg/controller"
	"github.com/kubeflow/trainer/v2/pkg/runtime/core"
	trainerwebhooks "github.com/kubeflow/trainer/v2/pkg/webhooks"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	jobsetcontrollers "sigs.k8s.io/jobset/pkg/controllers"
	jobsetwebhooks "sigs.k8s.io/jobset/pkg/webhooks"

	"github.com/gantry-admission/gantry/test/stack/manager"
)

var webhooksOnly = flag.Bool("webhooks-only", false, "serve Trainer's webhooks, and run nothing")

func main() {
	manager.Main(runtime.NewSchemeBuilder(trainer.AddToScheme, jobset.AddToScheme), setup)
}

func setup(ctx context.Context, mgr ctrl.Manager) error {
	runtimes, err := core.New(ctx, mgr.GetClient(), mgr.GetFieldIndexer(), &configapi.Configuration{})
	if err != nil {
		return err
	}
	_, err = trainerwebhooks.Setup(mgr, runtimes)
	if err != nil || *webhooksOnly {
		return err
	}
	_, err = trainercontrollers.SetupControllers(mgr, runtimes, controller.Options{MaxConcurrentReconciles: 4})
	return errors.Join(
		err,
		jobsetcontrollers.SetupJobSetIndexes(ctx, mgr.GetFieldIndexer()),
		jobsetcontrollers.SetupPodIndexes(ctx, mgr.GetFieldIndexer()),
		jobsetcontrollers.NewJobSetReconciler(mgr.GetClient(), mgr.GetScheme(), mgr.GetEventRecorder("jobset")).SetupWithManager(mgr),
		jobsetwebhooks.Setup(mgr),
	)
}
