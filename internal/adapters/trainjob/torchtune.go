package trainjob

// For `tune run`, Trainer picks a recipe from the runtime's name, the size of
// the job and its arguments, and refuses the combinations that have none.

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const (
	llama1B  = "llama3_2/1B"
	llama3B  = "llama3_2/3B"
	llama70B = "llama3_3/70B"
	qwen     = "qwen2_5/1.5B"
)

var managedArguments = []string{"output_dir", "tokenizer.path", "tokenizer.merges_file", "checkpointer.checkpoint_dir"}

func (r *Run) checkTorchTune(f *faults, settings trainer.Trainer) {
	namePath := r.Path.Child("runtimeRef", "name")
	nodesPath := r.Path.Child("trainer", "numNodes")
	model := modelOf(r.Runtime.Ref.Name)
	known := slices.Contains([]string{llama1B, llama3B, llama70B, qwen}, model)
	if !known {
		f.deny(namePath, "Trainer reads the model for `tune run` from the runtime's name, which will be %s; "+
			"use a runtime outside any Workflow, named %s", r.Runtime.Ref.Name, nameForModel(r.Runtime.Ref.Name))
	}

	lora := slices.ContainsFunc(settings.Args, func(arg string) bool { return strings.Contains(arg, "model.lora_attn_modules") })
	qlora := isTrue(settings.Args, "model.quantize_base") && !isTrue(settings.Args, "model.use_dora")
	switch several := ptr.Deref(settings.NumNodes, 1) > 1; {
	case several && known && model != llama70B:
		f.deny(nodesPath, "must be 1 for the model %s", model)
	case several && (lora || qlora):
		f.warn(nodesPath, "must be 1 for LoRA fine-tuning in Trainer 2.3 and later; lower it")
	case qlora && model == qwen:
		f.deny(namePath, "the model %s does not support QLoRA; remove model.quantize_base", model)
	case qlora && (model == llama1B || model == llama3B) && ptr.Deref(settings.NumProcPerNode, 0) != 1 && gpusIn(r.resourcesPerNode()) != 1:
		f.deny(r.Path.Child("trainer", "numProcPerNode"), "QLoRA on the model %s runs on one device; set it to 1, or ask for one GPU", model)
	}
	for i, arg := range settings.Args {
		if key, _, _ := strings.Cut(arg, "="); slices.Contains(managedArguments, key) {
			f.warn(r.Path.Child("trainer", "args").Index(i), "%s is set by the runtime, and Trainer 2.3 and later refuse it here; remove it", key)
		}
	}
}

// nameForModel returns the name that Trainer knows for the model that a runtime's name mentions, or else all of them.
func nameForModel(runtime string) string {
	models := []string{"llama3.2-1b", "llama3.2-3b", "llama3.3-70b", "qwen2.5-1.5b"}
	unpunctuated := strings.NewReplacer(".", "", "-", "", "_", "").Replace
	var names []string
	for _, model := range models {
		if strings.Contains(unpunctuated(runtime), unpunctuated(model)) {
			return finding.Quote("torchtune-" + model)
		}
		names = append(names, "torchtune-"+model)
	}
	return "for its model: one of " + finding.List(names)
}

// modelOf reads a name such as torchtune-llama3.2-1b.
func modelOf(runtime string) string {
	parts := strings.Split(runtime, "-")
	if len(parts) != 3 {
		return ""
	}
	return strings.ReplaceAll(parts[1], ".", "_") + "/" + strings.ToUpper(parts[2])
}

func isTrue(args []string, key string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, value, _ := strings.Cut(arg, "=")
		return name == key && strings.EqualFold(value, "true")
	})
}
