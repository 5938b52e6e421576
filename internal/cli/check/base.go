package check

import (
	"context"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/workload"
)

// pairWithBase gives each subject the object that it was, and returns the earlier ones that are gone.
func pairWithBase(current, earlier []*subject, nearness cluster.Nearness) (gone []*subject) {
	type versions struct{ current, earlier []*subject }
	byIdentity := map[identity]versions{}
	for _, s := range current {
		v := byIdentity[s.identity]
		v.current = append(v.current, s)
		byIdentity[s.identity] = v
	}
	for _, s := range earlier {
		v := byIdentity[s.identity]
		v.earlier = append(v.earlier, s)
		byIdentity[s.identity] = v
	}

	paired := map[*subject]bool{}
	for id, v := range byIdentity {
		if id.name == "" {
			continue // each of these is created anew
		}
		for _, key := range pairingKeys {
			pair(groupBy(v.current, key, paired), groupBy(v.earlier, key, paired), nearness, paired)
		}
	}
	return slices.DeleteFunc(slices.Clone(earlier), func(s *subject) bool { return paired[s] })
}

// pairingKeys say less and less of a place, so that an object is still found after its file or a folder has moved.
var pairingKeys = []func(place string) string{
	func(place string) string { return place },
	path.Dir,
	func(place string) string { return lastFolders(place, 3) },
	func(place string) string { return lastFolders(place, 2) },
	func(place string) string { return lastFolders(place, 1) },
	path.Base,
	func(string) string { return "" },
}

func lastFolders(place string, n int) string {
	folders := strings.Split(path.Dir(place), "/")
	return path.Join(folders[max(0, len(folders)-n):]...)
}

func groupBy(subjects []*subject, key func(string) string, paired map[*subject]bool) map[string][]*subject {
	groups := map[string][]*subject{}
	for _, s := range subjects {
		if !paired[s] {
			groups[key(s.written.Place)] = append(groups[key(s.written.Place)], s)
		}
	}
	return groups
}

// pair leaves alone what is in doubt, which is then judged as a create.
func pair(current, earlier map[string][]*subject, nearness cluster.Nearness, paired map[*subject]bool) {
	for key, now := range current {
		before := earlier[key]
		if !inOnePlace(now) || !inOnePlace(before) || nearness(now[0].written.Place, before[0].written.Place) < 0 {
			continue
		}
		// One file may have an object several times, as when the builds for several clusters are piped in.
		for i, s := range now {
			s.old = before[max(0, len(before)-len(now)+i)]
		}
		for _, s := range slices.Concat(now, before) {
			paired[s] = true
		}
	}
}

func inOnePlace(subjects []*subject) bool {
	return len(subjects) > 0 && !slices.ContainsFunc(subjects, func(s *subject) bool { return s.written.Place != subjects[0].written.Place })
}

// judgeDeletes returns a result for each template that is gone while instances of the input still use it.
func (c *Checker) judgeDeletes(ctx context.Context, current, gone []*subject, nearness cluster.Nearness) (results []Result, _ error) {
	orphans := orphansByTemplate(current)
	for _, template := range gone {
		users := slices.DeleteFunc(slices.Clone(orphans[template.kind.Kind+"/"+template.name]), func(user *subject) bool {
			return nearness(user.written.Place, template.written.Place) < 0
		})
		if len(users) == 0 {
			continue
		}
		on := withUsers{View: cluster.NewOffline(cluster.AnyNodes(), &cluster.Files{}), users: users}
		verdict, err := c.engine(on, template).Validate(ctx, workload.Request{Old: template.object, User: c.userOf(template), DryRun: true})
		if err != nil {
			return nil, err
		}
		// The template's file may be gone, so the finding is shown at its first user.
		at := users[0].written.Locate("spec.templateRef.name")
		result := Result{File: at.File, Kind: template.kind.Kind, Name: template.name, Cluster: template.part.label(), Findings: []Found{}}
		for _, ruling := range verdict.Rulings {
			result.Findings = append(result.Findings, foundAt(at, c.afterSync(template, ruling)))
		}
		results = append(results, result)
	}
	return results, nil
}

// orphansByTemplate returns the instances that meet no template, by the kind and name of the one that they ask for.
func orphansByTemplate(current []*subject) map[string][]*subject {
	orphans := map[string][]*subject{}
	for _, s := range current {
		kind, _ := adapters.Find(s.kind)
		name := fieldpath.At[string](s.object, "spec", "templateRef", "name")
		if kind.Template != "" && !s.files.HasTemplate(kind.Template, name) {
			orphans[kind.Template+"/"+name] = append(orphans[kind.Template+"/"+name], s)
		}
	}
	return orphans
}

// withUsers is a cluster that has some instances of the template that is deleted.
type withUsers struct {
	cluster.View
	users []*subject
}

func (w withUsers) InstanceNames(context.Context, string, string) (names []types.NamespacedName, _ error) {
	for _, user := range w.users {
		names = append(names, types.NamespacedName{Namespace: user.namespace, Name: user.name})
	}
	return names, nil
}
