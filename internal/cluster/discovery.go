package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
)

// client-go's mappers never forget a version, or else discover every group again. An
// upgrade of Kueue or of Kubernetes changes the versions of one group while Gantry runs.

// endpoint is where a cluster serves a kind.
type endpoint struct {
	version    schema.GroupVersion
	resource   string
	namespaced bool
}

// path leads to the objects of a namespace, which is ignored for a cluster-scoped kind.
func (e endpoint) path(namespace string) string {
	if !e.namespaced || namespace == "" {
		return path.Join(versionPath(e.version), e.resource)
	}
	return path.Join(versionPath(e.version), "namespaces", namespace, e.resource)
}

func versionPath(version schema.GroupVersion) string {
	if version.Group == "" {
		return path.Join("/api", version.Version)
	}
	return path.Join("/apis", version.Group, version.Version)
}

const (
	// servedFor is how long a kind is believed to stay served, unless a call shows otherwise.
	servedFor = time.Minute
	// absentFor is the same for an unserved kind that is only consulted, which saves every request a round of discovery.
	absentFor = 2 * time.Second
)

// endpointOf finds a kind, in its preferred version if none is given.
func (l *Live) endpointOf(ctx context.Context, kind schema.GroupVersionKind) (endpoint, error) {
	if known, ok := l.endpoints.Get(kind); ok {
		return known.(endpoint), nil
	}
	// Requests share one lookup, so the deadline of none of them ends it.
	lookup := l.discoveries.DoChan(kind.String(), func() (any, error) {
		found, err := l.discover(context.WithoutCancel(ctx), kind)
		if err == nil {
			l.endpoints.Add(kind, found, servedFor)
		}
		return found, err
	})
	select {
	case <-ctx.Done():
		return endpoint{}, ctx.Err()
	case result := <-lookup:
		return result.Val.(endpoint), result.Err
	}
}

// optionalEndpoint is endpointOf for kinds whose absence only means "unknown".
func (l *Live) optionalEndpoint(ctx context.Context, kind schema.GroupVersionKind) (endpoint, error) {
	if _, absent := l.absent.Get(kind); absent {
		return endpoint{}, answer.ErrNoKind
	}
	found, err := l.endpointOf(ctx, kind)
	if errors.Is(err, answer.ErrNoKind) {
		l.absent.Add(kind, true, absentFor)
	}
	return found, err
}

var errVersionsChanging = errors.New("the cluster lists a version of its API that it does not serve")

// callAt makes a call where a kind is served, and once more if that has changed since it was looked up.
func (l *Live) callAt(ctx context.Context, kind schema.GroupVersionKind, find endpointFinder, call func(endpoint) error) error {
	for range 2 {
		at, err := find(ctx, kind)
		if err == nil {
			err = call(at)
		}
		if !isUnserved(err) {
			return err
		}
		l.endpoints.Remove(kind)
	}
	return errVersionsChanging
}

type endpointFinder func(context.Context, schema.GroupVersionKind) (endpoint, error)

// isUnserved tells the 404 of a path that does not exist from that of an object, which names it.
func isUnserved(err error) bool {
	refusal, isRefusal := errors.AsType[*apierrors.StatusError](err)
	if !isRefusal || !apierrors.IsNotFound(err) {
		return false
	}
	return apierrors.IsUnexpectedServerError(err) || strings.HasPrefix(refusal.ErrStatus.Message, "the server could not find the requested resource")
}

func (l *Live) discover(ctx context.Context, kind schema.GroupVersionKind) (endpoint, error) {
	versions, err := l.versionsOf(ctx, kind)
	if err != nil {
		return endpoint{}, err
	}
	for _, version := range versions {
		served := schema.GroupVersion{Group: kind.Group, Version: version}
		var list metav1.APIResourceList
		if err := l.readDiscovery(ctx, versionPath(served), &list); err != nil {
			return endpoint{}, err
		}
		for _, resource := range list.APIResources {
			if resource.Kind == kind.Kind && !strings.Contains(resource.Name, "/") {
				return endpoint{version: served, resource: resource.Name, namespaced: resource.Namespaced}, nil
			}
		}
	}
	return endpoint{}, answer.ErrNoKind
}

// versionsOf returns those in which to look for a kind, the preferred one first.
func (l *Live) versionsOf(ctx context.Context, kind schema.GroupVersionKind) (versions []string, _ error) {
	isNoSegment := func(name string) bool { return name != "" && !isName(name) }
	switch {
	case slices.ContainsFunc([]string{kind.Group, kind.Version}, isNoSegment): // a manifest chooses these
		return nil, nil
	case kind.Version != "":
		return []string{kind.Version}, nil
	case kind.Group == "":
		return []string{"v1"}, nil
	}
	var group metav1.APIGroup
	err := l.readDiscovery(ctx, path.Join("/apis", kind.Group), &group)
	for _, version := range group.Versions {
		versions = append(versions, version.Version)
	}
	return versions, err
}

// readDiscovery leaves the document empty where the cluster has none.
func (l *Live) readDiscovery(ctx context.Context, path string, document any) error {
	body, err := l.api.Get().AbsPath(path).Do(ctx).Raw()
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(body, document)
	}
	if err != nil {
		return fmt.Errorf("looking up %s: %w", path, err)
	}
	return nil
}
