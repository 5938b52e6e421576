package trainjob

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/adapters/batch"
	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// torchPort is torchrun's. Trainer adds it, so a manifest has no place for it.
const torchPort = int64(29500)

// applyTorch gives torchrun its variables and its port.
func (r *Run) applyTorch(p *Pod, all []*Pod) {
	nodes := 1
	if i := slices.IndexFunc(all, func(p *Pod) bool { return p.Trains }); i >= 0 {
		nodes = all[i].Parallelism
	}
	variables := []map[string]any{
		{"name": "PET_NNODES", "value": strconv.Itoa(nodes)},
		{"name": "PET_NPROC_PER_NODE", "value": r.torchProcesses()},
		{"name": "PET_NODE_RANK", "valueFrom": map[string]any{"fieldRef": map[string]any{"fieldPath": "metadata.annotations['" + batch.CompletionIndex + "']"}}},
		{"name": "PET_MASTER_ADDR", "value": r.Name + "-node-0-0." + r.Name},
		{"name": "PET_MASTER_PORT", "value": fmt.Sprint(torchPort)},
	}
	if container := p.container("containers", node); p.Trains && container != nil && r.TrainJob.Trainer != nil {
		untyped.Upsert(container, "env", "name", variables...)
		p.addTorchPort(container)
	}

	injected := sets.New[string]()
	for _, target := range ptr.Deref(r.policy().Torch.EnvInjection, trainer.EnvInjection{}).Targets {
		if target.JobName == p.Job {
			injected.Insert(target.ContainerNames...)
		}
	}
	for _, container := range untyped.ContainersOf(fieldpath.At[map[string]any](p.Template, "spec")) {
		if container != nil && injected.Has(untyped.NameOf(container)) {
			untyped.Upsert(container, "env", "name", variables...)
		}
	}
}

func (r *Run) torchProcesses() string {
	if given := r.settings().NumProcPerNode; given != nil {
		return fmt.Sprint(*given)
	}
	resources := r.resourcesPerNode()
	if gpusIn(resources) > 0 {
		return "auto"
	}
	return fmt.Sprint(max(1, cmp.Or(resources.Requests.Cpu().Value(), resources.Limits.Cpu().Value())))
}
