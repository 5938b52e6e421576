package check

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Unjudged counts, by kind, the objects that ask for an accelerator and are of no kind that Gantry judges.
func Unjudged(objects []repo.Object) map[string]int {
	counts := map[string]int{}
	for _, object := range objects {
		kind := schema.FromAPIVersionAndKind(object.APIVersion(), object.Kind())
		if _, isJudged := adapters.Find(kind); !isJudged && !repo.IsApp(object.Document) && workload.MentionsAccelerator(object.Object()["spec"]) {
			counts[finding.Printable(kind.Kind+" of "+object.APIVersion())]++
		}
	}
	return counts
}

// DescribeUnjudged returns a line about those kinds, or "" if there is none.
func DescribeUnjudged(counts map[string]int) string {
	if len(counts) == 0 {
		return ""
	}
	return "Not judged, though they ask for an accelerator: " + finding.Counted(counts) + "\n"
}
