package signing

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/testkit"
)

// Format is how cosign stores a signature.
type Format string

// The formats.
const (
	Bundle Format = "--new-bundle-format=true"
	Older  Format = "--new-bundle-format=false"
	// OlderAsReferrer is the older format, stored as a referrer.
	OlderAsReferrer Format = Older + " --registry-referrers-mode=oci-1-1"
)

// cosign runs in a folder of its own. A call to any host but loopback goes to a proxy, which fails the test.
type cosign struct {
	t          *testing.T
	dir, proxy string
	repository string
}

func newCosign(t *testing.T) cosign {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		t.Errorf("cosign has tried to call %s", request.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	return cosign{t: t, dir: t.TempDir(), proxy: proxy.URL}
}

func (c cosign) run(args ...string) {
	c.t.Helper()
	cmd := exec.CommandContext(c.t.Context(), testkit.Root("bin", "cosign"), args...)
	cmd.Dir = c.dir
	cmd.Env = []string{"HOME=" + c.dir, "COSIGN_PASSWORD=", "HTTP_PROXY=" + c.proxy, "HTTPS_PROXY=" + c.proxy, "COSIGN_EXPERIMENTAL=1", "COSIGN_REPOSITORY=" + c.repository}
	if output, err := cmd.CombinedOutput(); err != nil {
		c.t.Fatalf("cosign %s: %v\n%s", args[0], err, output)
	}
}

// Key is a pair that cosign has made.
type Key struct {
	Public string
	cosign
}

// NewKey makes one.
func NewKey(t *testing.T) Key {
	c := newCosign(t)
	c.run("generate-key-pair")
	return Key{Public: testkit.File(t, filepath.Join(c.dir, "cosign.pub")), cosign: c}
}

// Sign signs an image, with no transparency log.
func (k Key) Sign(image string, format Format) {
	args := []string{"sign", "--yes", "--key=cosign.key", "--use-signing-config=false", "--tlog-upload=false", image}
	k.run(append(args, strings.Fields(string(format))...)...)
}

// StoringIn returns the key as one whose signatures go to a repository of their own.
func (k Key) StoringIn(repository string) Key {
	k.repository = repository
	return k
}

// Attest signs a statement about an image, which is no signature of it.
func (k Key) Attest(image string) {
	predicate := testkit.Write(k.t, "{}")
	k.run("attest", "--yes", "--key=cosign.key", "--use-signing-config=false", "--tlog-upload=false", "--type=https://example.com/scan", "--predicate="+predicate, image)
}
