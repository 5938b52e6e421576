// Package adapters is the one table of the kinds that Gantry judges. The webhooks and
// their generated manifests, the commands and the audit all take their kinds from it.
package adapters

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/adapters/bobrapet"
	"github.com/gantry-admission/gantry/internal/adapters/certification"
	"github.com/gantry-admission/gantry/internal/adapters/parent"
	"github.com/gantry-admission/gantry/internal/adapters/trainjob"
	"github.com/gantry-admission/gantry/internal/adapters/workflow"
	"github.com/gantry-admission/gantry/internal/adapters/workloadrun"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/pkg/catalog"
)

// Kind is one row of the table.
type Kind struct {
	engine.KindInfo
	Namespaced bool
	// ValidatePath and MutatePath are those of its webhooks. Most kinds have no mutator.
	ValidatePath, MutatePath string
	// OptIn says that only an install with config/trainer sends it to Gantry, and lets the audit watch it.
	OptIn bool
	// Template is the kind of its templates, for a kind of instances.
	Template string
	// Lacks are the variables of a policy's own rules that none of its objects has.
	Lacks []string
	// OlderFields may hold anything where the kind's stand-in CRD judges it, since other releases of its API differ there.
	OlderFields []string
}

// The paths of the validating webhooks.
const (
	WorkflowPath = "/validate-workflow"
	CatalogPath  = "/validate-catalog"
	// RunPath is for what people apply to start a run, other than a Workflow.
	RunPath = "/validate-run"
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
		KindInfo:   engine.KindInfo{GroupVersionKind: trainer.JobKind, Adapter: trainjob.Adapter{}, ReadsNodes: true, SchemaRules: trainjob.SchemaRules},
		Namespaced: true, ValidatePath: RunPath, OptIn: true, OlderFields: trainjob.OlderFields,
	},
	trainingRuntimeKind(trainer.KindRuntime, true),
	trainingRuntimeKind(trainer.KindClusterRuntime, false),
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
		Namespaced: namespaced, ValidatePath: RunPath, OptIn: true, Lacks: ofRuns, OlderFields: trainjob.OlderRuntimeFields,
	}
}
