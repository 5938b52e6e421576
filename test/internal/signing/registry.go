// Package signing gives tests a registry on loopback, and the real cosign to sign its images.
package signing

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/gantry-admission/gantry/internal/testkit"
)

// Registry serves until its test ends.
type Registry struct {
	Host string
	// Requests counts those for a repository.
	Requests atomic.Int64

	t         *testing.T
	intercept atomic.Pointer[Interceptor]
}

// Interceptor reports whether it has answered a request in the registry's place.
type Interceptor func(http.ResponseWriter, *http.Request) bool

// NewRegistry returns one with the referrers API, unless an option says otherwise.
func NewRegistry(t *testing.T, options ...registry.Option) *Registry {
	r := &Registry{t: t}
	handler := registry.New(append([]registry.Option{registry.WithReferrersSupport(true), registry.Logger(log.New(io.Discard, "", 0))}, options...)...)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path != "/v2/" {
			r.Requests.Add(1)
		}
		if intercept := r.intercept.Load(); intercept == nil || !(*intercept)(w, request) {
			handler.ServeHTTP(w, request)
		}
	}))
	t.Cleanup(server.Close)
	r.Host = strings.TrimPrefix(server.URL, "http://")
	return r
}

// Intercept holds until a test ends.
func (r *Registry) Intercept(t *testing.T, intercept Interceptor) {
	r.intercept.Store(&intercept)
	t.Cleanup(func() { r.intercept.Store(nil) })
}

// Push puts a new image under a tag: an index for several CPUs, and a single image for one. It returns its name by digest.
func (r *Registry) Push(tagged string, cpus ...string) string {
	tag, err := name.NewTag(r.Host + "/" + tagged)
	testkit.NoError(r.t, err)
	var pushed interface {
		remote.Taggable
		Digest() (v1.Hash, error)
	}
	var builds []mutate.IndexAddendum
	for _, cpu := range cpus {
		build := r.build(cpu)
		pushed = build
		builds = append(builds, mutate.IndexAddendum{Add: build, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: cpu}}})
	}
	if len(cpus) > 1 {
		pushed = mutate.AppendManifests(empty.Index, builds...)
	}
	testkit.NoError(r.t, remote.Push(tag, pushed))
	digest, err := pushed.Digest()
	testkit.NoError(r.t, err)
	return tag.Context().Digest(digest.String()).String()
}

func (r *Registry) build(cpu string) v1.Image {
	image, err := random.Image(16, 1)
	testkit.NoError(r.t, err)
	config, err := image.ConfigFile()
	testkit.NoError(r.t, err)
	config.OS, config.Architecture = "linux", cpu
	image, err = mutate.ConfigFile(image, config)
	testkit.NoError(r.t, err)
	return image
}
