package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/signing"
)

// Registries differ in what they answer, and in how they let a client in.

func TestSignaturesInARepositoryOfTheirOwn(t *testing.T) {
	u, images, signatures, key := env.User(t), signing.NewRegistry(t), signing.NewRegistry(t), signing.NewKey(t)
	repository := signatures.Host + "/acme/signatures"
	env.SetPolicy(t, fmt.Sprintf("images: {signatures: [{images: [%s], repository: %s, publicKeys: [%q]}]}", images.Host, repository, key.Public))
	for _, format := range []signing.Format{signing.Bundle, signing.Older} {
		image := images.Push("acme/train:1", "amd64")
		u.Tries(running(t, image)).Has(unsigned)
		key.StoringIn(repository).Sign(image, format)
		u.Tries(running(t, image)).Has()
	}
}

func TestASignedTagTakesOneLogin(t *testing.T) {
	u, images, key := env.User(t), signing.NewRegistry(t, registry.WithReferrersSupport(false)), signing.NewKey(t)
	env.SetPolicy(t, "rules: {image.pull: deny}\n"+signedBy(key, images.Host))
	key.Sign(images.Push("acme/train:1", "amd64"), signing.Older)
	var logins atomic.Int64
	images.Intercept(t, func(w http.ResponseWriter, request *http.Request) bool {
		switch {
		case request.URL.Path == "/token":
			logins.Add(1)
			_, _ = fmt.Fprint(w, `{"token": "granted"}`)
		case request.Header.Get("Authorization") != "Bearer granted":
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+images.Host+`/token",service="images"`)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			return false
		}
		return true
	})
	for range 2 {
		u.Tries(running(t, images.Host+"/acme/train:1")).Has(unsigned + " (advisory)").Says("is signed now")
	}
	Equal(t, "logins", int64(1), logins.Load())
}

func TestWhatARegistryAnswers(t *testing.T) {
	u, images := env.User(t), signing.NewRegistry(t)
	env.SetPolicy(t, "rules: {image.pull: deny}\nimages: {registries: ["+images.Host+"]}")
	for name, c := range map[string]struct {
		method, path string
		status       int
		says         string
	}{
		"a forbidden configuration": {method: http.MethodGet, path: "/blobs/", status: http.StatusForbidden, says: "answered 403"},
		"a rate limit":              {method: http.MethodHead, path: "/manifests/", status: http.StatusTooManyRequests, says: "rate limit"},
		"an outage":                 {method: http.MethodHead, path: "/manifests/", status: http.StatusServiceUnavailable, says: "answered 503"},
		"a HEAD with no digest":     {method: http.MethodHead, path: "/manifests/", status: http.StatusOK},
	} {
		t.Run(name, func(t *testing.T) {
			images.Push("acme/train:1", "amd64")
			images.Intercept(t, func(w http.ResponseWriter, request *http.Request) bool {
				isAffected := request.Method == c.method && strings.Contains(request.URL.Path, c.path)
				if isAffected {
					w.WriteHeader(c.status)
				}
				return isAffected
			})
			answer := u.Tries(running(t, images.Host+"/acme/train:1"))
			if c.says == "" {
				answer.Has()
			} else {
				answer.Has(notAsked).Says(c.says)
			}
		})
	}
}

func TestCredentialsAreMatchedAsTheKubeletDoes(t *testing.T) {
	u, images := env.User(t), signing.NewRegistry(t)
	env.SetPolicy(t, "rules: {image.pull: deny}\nimages: {registries: ["+images.Host+"]}")
	teams := map[string]string{"vision": images.Host + "/vision", "speech": images.Host + "/speech", "robots": strings.Replace(images.Host, "127", "*", 1)}
	var entries []string
	for team, key := range teams {
		images.Push(team+"/train:1", "amd64")
		entries = append(entries, fmt.Sprintf(`%q: {"auth": %q}`, key, base64.StdEncoding.EncodeToString([]byte(team+":hunter2"))))
	}
	dir := t.TempDir()
	t.Setenv("DOCKER_CONFIG", dir)
	NoError(t, os.WriteFile(filepath.Join(dir, "config.json"), []byte(`{"auths": {`+strings.Join(entries, ",")+`}}`), 0o600))
	images.Intercept(t, func(w http.ResponseWriter, request *http.Request) bool {
		if team, _, _ := request.BasicAuth(); strings.HasPrefix(request.URL.Path, "/v2/"+team+"/") {
			return false
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="images"`)
		w.WriteHeader(http.StatusUnauthorized)
		return true
	})
	for team := range teams {
		u.Tries(running(t, images.Host+"/"+team+"/train:1")).Has()
	}
}
