// Package registry asks container registries about images. Its caller chooses the hosts. Beyond
// those it calls only where a registry itself sends it, and never a URL that a manifest names.
package registry

import (
	"context"
	"errors"
	"net"
	"net/http"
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
	maxKnown  = 4096
	maxLogins = 256
	// knownFor bounds how long a deleted image or signature goes unnoticed.
	knownFor = 10 * time.Minute
	// tagsKnownInBulk spares a registry the same question for each of many objects.
	tagsKnownInBulk = time.Minute
)

// Client keeps only answers that admit, so that a push or a signature counts at once.
// Its credentials are those of the Docker config in $DOCKER_CONFIG or ~/.docker, which it reads for each call.
type Client struct {
	known   *cache.LRUExpireCache
	logins  *cache.LRUExpireCache
	tagsFor time.Duration
	slots   chan struct{}
}

// question is the key of a kept answer.
type question struct {
	// repository is the one that is asked.
	repository   name.Repository
	image, about string
}

// ForAdmission returns a client that asks for every tag afresh.
func ForAdmission() *Client {
	return &Client{known: cache.NewLRUExpireCache(maxKnown), logins: cache.NewLRUExpireCache(maxLogins), slots: make(chan struct{}, maxCalls)}
}

// ForBulk returns one for a command or the audit.
func ForBulk() *Client {
	c := ForAdmission()
	c.tagsFor = tagsKnownInBulk
	return c
}

// remember returns the kept answer to a question, or else asks.
func remember[T any](ctx context.Context, c *Client, q question, keepFor time.Duration, ask func(*remote.Puller) (T, error)) (answer T, err error) {
	if known, ok := c.known.Get(q); ok {
		return known.(T), nil
	}
	err = c.call(ctx, q.repository, func(puller *remote.Puller) (err error) {
		answer, err = ask(puller)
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
	return remember(ctx, c, question{repository: repository, image: tag.String()}, c.tagsFor, func(puller *remote.Puller) (reference.Canonical, error) {
		manifest, err := describe(ctx, puller, tag)
		if err != nil {
			return nil, absentIfNotFound(err)
		}
		return reference.WithDigest(reference.TrimNamed(image), digest.Digest(manifest.Digest.String()))
	})
}

// describe fetches the manifest where a HEAD does not name its digest, which the registry's specification allows.
func describe(ctx context.Context, puller *remote.Puller, tag name.Tag) (*v1.Descriptor, error) {
	described, err := puller.Head(ctx, tag)
	isUnclear := statusOf(err) == 0 && !errors.As(err, new(net.Error)) || statusOf(err) == http.StatusMethodNotAllowed
	if err == nil || !isUnclear {
		return described, err
	}
	manifest, err := puller.Get(ctx, tag)
	if err != nil {
		return nil, err
	}
	return &manifest.Descriptor, nil
}

// CPUs reads an index, or the configuration of a single image.
func (c *Client) CPUs(ctx context.Context, image reference.Canonical) ([]string, error) {
	repository, err := repositoryOf(image)
	if err != nil {
		return nil, err
	}
	return remember(ctx, c, question{repository: repository, image: image.String(), about: "CPUs"}, knownFor, func(puller *remote.Puller) ([]string, error) {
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
	if err != nil {
		return nil, err
	}
	return []*v1.Platform{config.Platform()}, nil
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
