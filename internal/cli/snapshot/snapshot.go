// Package snapshot records what the prediction reads of a cluster, in a file that can be committed and diffed.
// It leaves out what may be secret, and what changes by the minute.
package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/queue"
)

// Snapshot is the file.
type Snapshot struct {
	APIVersion string                      `json:"apiVersion"`
	Kind       string                      `json:"kind"`
	Format     int                         `json:"format"`
	Autoscaled bool                        `json:"autoscaled,omitempty"`
	Kinds      map[string]cluster.Coverage `json:"kinds"`
	Items      []map[string]any            `json:"items"`

	// Unread names what the caller has no right to.
	Unread []string `json:"-"`
}

// Take stores nothing. What the caller may not read is left out, and is then not checked.
func Take(ctx context.Context, live *cluster.Live) (*Snapshot, error) {
	s := &Snapshot{APIVersion: cluster.SnapshotAPIVersion, Kind: cluster.ClusterSnapshotKind, Format: cluster.SnapshotFormat, Kinds: map[string]cluster.Coverage{}}
	for _, add := range []func(context.Context, *cluster.Live) error{s.addHardware, s.addListed, s.addServed, s.addKueuesRelease, s.addCRDs, s.addAdmission} {
		if err := add(ctx, live); err != nil {
			return nil, err
		}
	}
	s.dropUnclaimedVolumes()
	s.Autoscaled = live.RunsAutoscaler(ctx)
	slices.SortFunc(s.Items, func(a, b map[string]any) int { return slices.Compare(identity(a), identity(b)) })
	return s, nil
}

func identity(object map[string]any) []string {
	o := unstructured.Unstructured{Object: object}
	return []string{o.GetKind(), o.GetAPIVersion(), o.GetNamespace(), o.GetName()}
}

// cover notes what a call for a kind has shown. It returns any error that is no answer.
func (s *Snapshot) cover(kind schema.GroupKind, coverage cluster.Coverage, err error) error {
	switch {
	case err == nil:
		s.Kinds[kind.String()] = cmp.Or(s.Kinds[kind.String()], coverage)
	case errors.Is(err, answer.ErrNoKind):
		s.Kinds[kind.String()] = cluster.NotServed
	case apierrors.IsForbidden(err):
		s.Unread = append(s.Unread, "each "+kind.String())
	default:
		return fmt.Errorf("reading each %s: %w", kind, err)
	}
	return nil
}

func (s *Snapshot) addListed(ctx context.Context, live *cluster.Live) error {
	for _, listed := range listedKinds {
		err := live.EachOfKind(ctx, listed.kind, func(object *unstructured.Unstructured) error {
			if !isMadeForRun(object) {
				s.Items = append(s.Items, listed.trim(object))
			}
			return nil
		})
		if err := s.cover(listed.kind, cluster.Listed, err); err != nil {
			return err
		}
	}
	return nil
}

// isMadeForRun reports an object that comes and goes with a run or a pod.
func isMadeForRun(object *unstructured.Unstructured) bool {
	for _, owner := range object.GetOwnerReferences() {
		if kind, isJudged := adapters.Find(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind)); isJudged && kind.ReadsNodes {
			return true
		}
	}
	return false
}

// dropUnclaimedVolumes leaves out those that are bound to a claim which is left out itself.
func (s *Snapshot) dropUnclaimedVolumes() {
	claimed := map[string]bool{}
	for _, item := range s.Items {
		claimed[fieldpath.At[string](item, "spec", "volumeName")] = true
	}
	s.Items = slices.DeleteFunc(s.Items, func(item map[string]any) bool {
		phase := fieldpath.At[string](item, "status", "phase")
		return item["kind"] == "PersistentVolume" && (phase == "Bound" || phase == "Released") && !claimed[fieldpath.At[string](item, "metadata", "name")]
	})
}

func (s *Snapshot) addServed(ctx context.Context, live *cluster.Live) error {
	for _, kind := range slices.Concat(servedKinds, kindsWithSchemas()) {
		if err := s.cover(kind, cluster.Served, live.Serves(ctx, kind.WithVersion(""))); err != nil {
			return err
		}
	}
	return nil
}

// addKueuesRelease keeps only the images of its Deployment. Without them, nothing is held against a run.
func (s *Snapshot) addKueuesRelease(ctx context.Context, live *cluster.Live) error {
	deployment := queue.KueueDeployment(ctx, live)
	if deployment == nil {
		return nil
	}
	kept := withMetadata(&unstructured.Unstructured{Object: deployment})
	untyped.Child(kept, "spec", "template", "spec")["containers"] = eachWithOnly(untyped.ObjectsAt(deployment, "spec", "template", "spec", "containers"), "image")
	s.Items = append(s.Items, kept)
	return nil
}
