package registry_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/distribution/reference"
	"github.com/google/go-containerregistry/pkg/name"
	inmemory "github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/image/registry"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

// imageAt returns a tag in a registry on loopback.
func imageAt(t *testing.T, handler http.Handler) reference.Named {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	named, err := reference.ParseNamed(server.Listener.Addr().String() + "/team/trainer:1")
	NoError(t, err)
	return named
}

func emptyRegistry() http.Handler { return inmemory.New(inmemory.Logger(log.New(io.Discard, "", 0))) }

// push takes the platforms of an index, such as linux/amd64.
func push(t *testing.T, to reference.Named, platforms ...string) {
	var index v1.ImageIndex = empty.Index
	for _, text := range platforms {
		platform, err := v1.ParsePlatform(text)
		NoError(t, err)
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: empty.Image, Descriptor: v1.Descriptor{Platform: platform}})
	}
	tag, err := name.NewTag(to.String())
	NoError(t, err)
	NoError(t, remote.WriteIndex(tag, index))
}

func TestTheCPUsOfAnImage(t *testing.T) {
	for platforms, want := range map[string][]string{
		"linux/arm64 linux/amd64":     {"amd64", "arm64"},
		"linux/amd64 unknown/unknown": {"amd64"},
		"windows/amd64":               {},
		"linux/amd64 linux/quantum":   nil,
	} {
		tag, c := imageAt(t, emptyRegistry()), registry.ForAdmission()
		push(t, tag, strings.Fields(platforms)...)
		pinned, err := c.Digest(t.Context(), tag)
		NoError(t, err)
		cpus, err := c.CPUs(t.Context(), pinned)
		NoError(t, err)
		Equal(t, platforms, want, cpus)
		Equal(t, "whether those of "+platforms+" are known", want != nil, cpus != nil)
	}
}

func TestAPushCountsAtOnceInAdmission(t *testing.T) {
	tag, c := imageAt(t, emptyRegistry()), registry.ForAdmission()
	_, err := c.Digest(t.Context(), tag)
	Equal(t, "whether it is absent at first", true, errors.Is(err, image.ErrAbsent))
	digests := sets.New[string]()
	for _, platform := range []string{"linux/amd64", "linux/arm64"} {
		push(t, tag, platform)
		pinned, err := c.Digest(t.Context(), tag)
		NoError(t, err)
		digests.Insert(pinned.String())
	}
	Equal(t, "different digests", 2, digests.Len())
}

func TestARefusalIsToldInGantrysOwnWords(t *testing.T) {
	for status, want := range map[int]string{
		http.StatusForbidden:       "the registry answered 403, as it does if the repository does not exist or Gantry has no credentials for it",
		http.StatusTooManyRequests: "the registry answered 429, as it does past its rate limit",
		http.StatusTeapot:          "the registry answered 418",
	} {
		tag := imageAt(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "the token hunter2 is bad", status) }))
		_, err := registry.ForAdmission().Digest(t.Context(), tag)
		Equal(t, "the error", want, fmt.Sprint(err))
	}
}
