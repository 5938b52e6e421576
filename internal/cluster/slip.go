package cluster

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// counter matches what tells the members of a family apart, such as data-1 and data-2, or team-a and team-b.
var counter = regexp.MustCompile(`[0-9]+|\b[a-z]\b`)

// notAmong returns the answer for a name that the files lack. It can tell whether they have one that is a slip away.
func (f *Files) notAmong(kind schema.GroupKind, namespace, name string) error {
	if name == "" || kind == namespaceFact.kind.GroupKind() {
		return answer.ErrNotChecked
	}
	return &answer.NotInFiles{Kind: kind.Kind, Name: name, Meant: func() string {
		f.reads.noteKind(kind)
		var names []string
		for _, key := range f.keys[kind] {
			if (key.namespace == "" || key.namespace == namespace) && slices.ContainsFunc(f.objects[key], f.viewpoint.sees) {
				names = append(names, key.name)
			}
		}
		meant := finding.Nearest(name, names)
		if slices.Contains(names, name) || counter.ReplaceAllString(meant, "#") == counter.ReplaceAllString(name, "#") {
			return ""
		}
		return meant
	}}
}
