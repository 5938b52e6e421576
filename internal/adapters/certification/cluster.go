package certification

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	podsecurity "k8s.io/pod-security-admission/api"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/adapters/parent"
	"github.com/gantry-admission/gantry/internal/adapters/workflow"
	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/upstream"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// maxWorkflowName is the length to which the controller cuts the name of a category's Workflow.
const maxWorkflowName = 31

func (s *subject) checkPodSecurity(ctx context.Context, on cluster.View) ([]finding.Finding, error) {
	labels, err := on.NamespaceLabels(ctx, s.Namespace)
	level := podsecurity.Level(labels[podsecurity.EnforceLevelLabel])
	if err != nil || level != podsecurity.LevelBaseline && level != podsecurity.LevelRestricted {
		return nil, err
	}
	return s.eachCategory(func(_ *subject, c *category) []finding.Finding {
		privilege, path := c.known.Privilege, c.path
		if usesHostPath, accessPath := c.usesHostPath(); usesHostPath && privilege == "" {
			privilege, path = "are privileged under hostPath", accessPath
		}
		if privilege == "" {
			return nil
		}
		return []finding.Finding{parent.Catalog(path,
			"the pods of %s %s, which the namespace's Pod Security level %s refuses; use a namespace whose level is privileged",
			finding.Quote(c.name), privilege, level)}
	}), nil
}

func (s *subject) checkKindsAreServed(ctx context.Context, on cluster.View) (found []finding.Finding) {
	lacks := func(apiVersion, kind string) bool {
		return errors.Is(on.Serves(ctx, schema.FromAPIVersionAndKind(apiVersion, kind)), answer.ErrNoKind)
	}
	if lacks(trainer.APIVersion, trainer.KindRuntime) {
		found = append(found, parent.Catalog(categoriesPath, "each needs a TrainingRuntime, which the cluster does not serve; install Kubeflow Trainer"))
	}
	first := slices.IndexFunc(s.categories, func(c *category) bool { return c.known.ComputeDomain })
	if first >= 0 && upstream.Known().ComputeDomains.Selects(s.Facts()) && lacks("resource.nvidia.com/v1beta1", "ComputeDomain") {
		found = append(found, parent.Catalog(s.categories[first].path,
			"needs a ComputeDomain on %s nodes, which the cluster does not serve; install NVIDIA's DRA driver", s.Hardware()))
	}
	return found
}

func (s *subject) needs() (needs parent.Needs) {
	for path, options := range s.writtenOptions {
		needs.AddPullSecrets(options.ImagePullSecrets, path.Child("imagePullSecrets"))
	}
	named := sets.New[string]()
	for _, c := range s.categories {
		if !c.hasHash && !named.Has(c.workflow) {
			needs.Workflows = append(needs.Workflows, parent.Child{Name: workflow.Shorten(c.workflow, maxWorkflowName), Path: c.path})
		}
		named.Insert(c.workflow)
		c.addStorage(&needs)
	}
	return needs
}

// addStorage adds the class of the checkpoint's claim, which only training has.
func (c *category) addStorage(needs *parent.Needs) {
	withSwitch, _ := c.from("enableCheckpoint", c.Options.EnableCheckpoint != nil)
	if c.known.Model == nil || !ptr.Deref(withSwitch.EnableCheckpoint, false) {
		return
	}
	options, path := c.from("storageClassName", ptr.Deref(c.Options.StorageClassName, "") != "")
	if class := ptr.Deref(options.StorageClassName, ""); class != "" {
		needs.AddStorageClass(class, path)
	} else {
		needs.DefaultStorage = path
	}
}
