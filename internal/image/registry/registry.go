// Package registry asks container registries about images. Its caller chooses the hosts. Beyond
// those it calls only where a registry itself sends it, and never a URL that a manifest names.
package registry

import (
	"context"
	"slices"
	"time"

	"github.com/distribution/reference"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/opencontainers/go-digest"
	"k8s.io/apimachinery/pkg/util/cache"
)

const (
	maxKnown = 4096
	// knownFor bounds how long a deleted image or signature goes unnoticed.
	knownFor = 10 * time.Minute
	// tagsKnownInBulk spares a registry the same question for each of many objects.
	tagsKnownInBulk = time.Minute
)

// Client keeps only answers that admit, so that a push or a signature counts at once.
// Its credentials are those of the Docker config in $DOCKER_CONFIG or ~/.docker, which it reads for each call.
type Client struct {
	known   *cache.LRUExpireCache
	tagsFor time.Duration
	slots   chan struct{}
}

// question is the key of a kept answer.
type question struct{ image, about string }

// ForAdmission returns a client that asks for every tag afresh.
func ForAdmission() *Client {
	return &Client{known: cache.NewLRUExpireCache(maxKnown), slots: make(chan struct{}, maxCalls)}
}

// ForBulk returns one for a command or the audit.
func ForBulk() *Client {
	c := ForAdmission()
	c.tagsFor = tagsKnownInBulk
	return c
}

// remember returns the kept answer to a question, or else asks.
func remember[T any](ctx context.Context, c *Client, q question, keepFor time.Duration, ask func(*remote.Puller, []remote.Option) (T, error)) (answer T, err error) {
	if known, ok := c.known.Get(q); ok {
		return known.(T), nil
	}
	err = c.call(ctx, func(puller *remote.Puller, options []remote.Option) (err error) {
		answer, err = ask(puller, options)
		return err
	})
	if err == nil && keepFor > 0 {
		c.known.Add(q, answer, keepFor)
	}
	return answer, err
}

func repositoryOf(image reference.Named) (name.Repository, error) {
	host, err := name.NewRegistry(reference.Domain(image))
	return host.Repo(reference.Path(image)), err
}

// Digest asks nothing about a name that has one.
func (c *Client) Digest(ctx context.Context, image reference.Named) (reference.Canonical, error) {
	if pinned, ok := image.(reference.Digested); ok {
		return reference.WithDigest(reference.TrimNamed(image), pinned.Digest())
	}
	repository, err := repositoryOf(image)
	if err != nil {
		return nil, err
	}
	tag := repository.Tag(reference.TagNameOnly(image).(reference.Tagged).Tag())
	return remember(ctx, c, question{image: tag.String()}, c.tagsFor, func(puller *remote.Puller, _ []remote.Option) (reference.Canonical, error) {
		manifest, err := puller.Head(ctx, tag)
		if err != nil {
			return nil, absentIfNotFound(err)
		}
		return reference.WithDigest(reference.TrimNamed(image), digest.Digest(manifest.Digest.String()))
	})
}

// CPUs reads an index, or the configuration of a single image.
func (c *Client) CPUs(ctx context.Context, image reference.Canonical) ([]string, error) {
	repository, err := repositoryOf(image)
	if err != nil {
		return nil, err
	}
	return remember(ctx, c, question{image: image.String(), about: "CPUs"}, knownFor, func(puller *remote.Puller, _ []remote.Option) ([]string, error) {
		manifest, err := puller.Get(ctx, repository.Digest(image.Digest().String()))
		if err != nil {
			return nil, absentIfNotFound(err)
		}
		platforms, err := platformsOf(manifest)
		return linuxCPUs(platforms), err
	})
}

// platformsOf has a nil for each build that does not say.
func platformsOf(manifest *remote.Descriptor) (platforms []*v1.Platform, _ error) {
	if manifest.MediaType.IsIndex() {
		builds, err := listedIn(manifest.ImageIndex())
		for _, build := range builds {
			platforms = append(platforms, build.Platform)
		}
		return platforms, err
	}
	if !manifest.MediaType.IsImage() {
		return nil, nil
	}
	single, err := manifest.Image()
	if err != nil {
		return nil, err
	}
	config, err := single.ConfigFile()
	return []*v1.Platform{config.Platform()}, err
}

func listedIn(index v1.ImageIndex, err error) ([]v1.Descriptor, error) {
	if err != nil {
		return nil, err
	}
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	return manifest.Manifests, nil
}

// knownCPUs keeps what a manifest says out of messages and the cache.
var knownCPUs = []string{"386", "amd64", "arm", "arm64", "loong64", "mips64le", "ppc64le", "riscv64", "s390x"}

func linuxCPUs(platforms []*v1.Platform) []string {
	if len(platforms) == 0 {
		return nil
	}
	cpus := []string{}
	for _, platform := range platforms {
		switch {
		case platform == nil || platform.OS == "linux" && !slices.Contains(knownCPUs, platform.Architecture):
			return nil
		case platform.OS == "linux":
			cpus = append(cpus, platform.Architecture)
		}
	}
	slices.Sort(cpus)
	return slices.Clone(slices.Compact(cpus))
}
