// Package adapters is the one table of the kinds that Gantry judges. The webhooks and
// their generated manifests, the commands and the audit all take their kinds from it.
package adapters

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/adapters/apps"
	"github.com/gantry-admission/gantry/internal/adapters/batch"
	"github.com/gantry-admission/gantry/internal/adapters/bobrapet"
	"github.com/gantry-admission/gantry/internal/adapters/certification"
	"github.com/gantry-admission/gantry/internal/adapters/kubeflow"
	"github.com/gantry-admission/gantry/internal/adapters/lws"
	"github.com/gantry-admission/gantry/internal/adapters/parent"
	"github.com/gantry-admission/gantry/internal/adapters/ray"
	"github.com/gantry-admission/gantry/internal/adapters/templated"
	"github.com/gantry-admission/gantry/internal/adapters/trainjob"
	"github.com/gantry-admission/gantry/internal/adapters/workflow"
	"github.com/gantry-admission/gantry/internal/adapters/workloadrun"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/pkg/catalog"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Kind is one row of the table.
type Kind struct {
	engine.KindInfo
	Namespaced bool
	// ValidatePath and MutatePath are those of its webhooks. Most kinds have no mutator.
	ValidatePath, MutatePath string
	// Component, if set, is the one that an install needs to send it to Gantry, and to let the audit watch it.
	Component Component
	// Templated is set for a kind whose manifest holds its pod templates. Only those that ask for an accelerator are judged.
	Templated *templated.Adapter
	// Template is the kind of its templates, for a kind of instances.
	Template string
	// Lacks are the variables of a policy's own rules that none of its objects has.
	Lacks []string
	// OlderFields may hold anything where the kind's stand-in CRD judges it, since other releases of its API differ there.
	OlderFields []string
}

// Component is an optional part of an install. Its folder is config/with-NAME.
type Component string

// The components.
const (
	WithTrainer   Component = "trainer"
	WithWorkloads Component = "workloads"
)

// WorkloadTimeout is that of the webhooks at WorkloadPath. They fail open, and stand in the way of everyone's Deployments.
const WorkloadTimeout = 3 * time.Second

// The paths of the validating webhooks.
const (
	WorkflowPath = "/validate-workflow"
	CatalogPath  = "/validate-catalog"
	// RunPath is for what people apply to start a run, other than a Workflow.
	RunPath = "/validate-run"
	// WorkloadPath is for the kinds whose manifests hold their pod templates.
	WorkloadPath = "/validate-workload"
)

// All are the judged kinds, in the order of an audit.
var All = []Kind{
	{
		KindInfo:   engine.KindInfo{GroupVersionKind: nvcre.WorkflowKind, Adapter: workflow.Adapter{}, ReadsNodes: true, SchemaRules: workflow.SchemaRules},
		Namespaced: true, ValidatePath: WorkflowPath, MutatePath: "/mutate-workflow",
	},
	templateKind(catalog.KindEngramTemplate),
	templateKind(catalog.KindImpulseTemplate),
	instanceKind(catalog.KindEngramTemplate),
	instanceKind(catalog.KindImpulseTemplate),
	{
		KindInfo: engine.KindInfo{
			GroupVersionKind: nvcre.WorkloadRunKind, Adapter: workloadrun.Adapter{}, ReadsNodes: true, SchemaRules: parent.SchemaRules,
			Child: nvcre.WorkflowKind, OwnRules: parent.Rules,
		},
		Namespaced: true, ValidatePath: RunPath,
	},
	{
		KindInfo: engine.KindInfo{
			GroupVersionKind: nvcre.CertificationKind, Adapter: certification.Adapter{}, ReadsNodes: true, SchemaRules: parent.SchemaRules,
			Child: nvcre.WorkflowKind, OwnRules: parent.Rules, GainsFields: true,
		},
		Namespaced: true, ValidatePath: RunPath, Lacks: []string{custom.VarPods, custom.VarRun},
	},
	{
		KindInfo: engine.KindInfo{
			GroupVersionKind: trainer.JobKind, Adapter: trainjob.Adapter{}, ReadsNodes: true, SchemaRules: trainjob.SchemaRules,
			Immutable: []string{"runtimeRef", "trainer", "initializer", "activeDeadlineSeconds", "managedBy"},
		},
		Namespaced: true, ValidatePath: RunPath, Component: WithTrainer, OlderFields: trainjob.OlderFields,
	},
	trainingRuntimeKind(trainer.KindRuntime, true),
	trainingRuntimeKind(trainer.KindClusterRuntime, false),
	templatedKind("batch/v1", "Job", batch.Jobs),
	templatedKind("batch/v1", "CronJob", batch.CronJobs),
	templatedKind("v1", "Pod", apps.Pods),
	templatedKind("apps/v1", "Deployment", apps.Deployments),
	templatedKind("apps/v1", "StatefulSet", apps.StatefulSets),
	templatedKind(batch.JobSetVersion, "JobSet", batch.JobSets),
	templatedKind("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", lws.Adapter),
	templatedKind("kubeflow.org/v2beta1", "MPIJob", kubeflow.MPIJobs),
	templatedKind("kubeflow.org/v1", "PyTorchJob", kubeflow.PyTorchJobs),
	templatedKind("ray.io/v1", "RayCluster", ray.Clusters),
	templatedKind("ray.io/v1", "RayJob", ray.Jobs),
	templatedKind("ray.io/v1", "RayService", ray.Services),
}

// ofRuns are the variables that only a run has.
var ofRuns = []string{custom.VarFacts, custom.VarPods, custom.VarRun}

func templateKind(name string) Kind {
	return Kind{
		KindInfo:     engine.KindInfo{GroupVersionKind: catalog.GroupVersionKind(name), Adapter: bobrapet.TemplateAdapter{}, SchemaRules: bobrapet.TemplateSchemaRules},
		ValidatePath: CatalogPath, Lacks: ofRuns,
	}
}

func instanceKind(template string) Kind {
	name := catalog.InstanceKinds[template]
	return Kind{
		KindInfo:   engine.KindInfo{GroupVersionKind: catalog.GroupVersionKind(name), Adapter: bobrapet.InstanceAdapter{}, SchemaRules: bobrapet.InstanceSchemaRules},
		Namespaced: true, ValidatePath: CatalogPath, Template: template, Lacks: ofRuns,
	}
}

func trainingRuntimeKind(name string, namespaced bool) Kind {
	return Kind{
		KindInfo: engine.KindInfo{
			GroupVersionKind: trainer.JobKind.GroupVersion().WithKind(name), Adapter: trainjob.RuntimeAdapter{}, SchemaRules: trainjob.SchemaRules,
			RuntimeOf: []schema.GroupVersionKind{trainer.JobKind, nvcre.WorkflowKind},
		},
		Namespaced: namespaced, ValidatePath: RunPath, Component: WithTrainer, Lacks: ofRuns, OlderFields: trainjob.OlderRuntimeFields,
	}
}

func templatedKind(apiVersion, name string, adapter *templated.Adapter) Kind {
	return Kind{
		KindInfo: engine.KindInfo{
			GroupVersionKind: schema.FromAPIVersionAndKind(apiVersion, name), Adapter: adapter, ReadsNodes: true, MayBeChild: true,
			SchemaRules: crd.Rules{crd.OtherFields: finding.WorkloadSpec},
		},
		Namespaced: true, ValidatePath: WorkloadPath, Component: WithWorkloads, Templated: adapter,
	}
}
