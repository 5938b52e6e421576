package operations

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func TestLosingTheLeaseStopsOnlyTheControllers(t *testing.T) {
	proxy, p := launchBehindProxy(t, "--leader-elect", "--catalog-status")
	u := env.User(t)
	getsItsStatus := func(name string) {
		template := Template(t, "metadata.name: "+name)
		u.Creates(template).OK()
		defer u.Deletes(template)
		harness.Eventually(t, "the status is written", func() bool { return Get(u.Reads(template).Object, "status") != nil })
	}
	getsItsStatus("before")

	mend := proxy.Fail(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	harness.Eventually(t, "the lease is lost", func() bool { return strings.Contains(p.Log.String(), "No longer leading") })
	u.Tries(Template(t, "spec.version: one")).Has("catalog.version spec.version")
	mend()
	getsItsStatus("after")
}

func TestABrokenNodeWatchIsNeitherReadyNorBelieved(t *testing.T) {
	proxy, p := launchBehindProxy(t)
	u := env.User(t)
	w := Workflow(t, harness.On("aws"))
	u.Tries(w).Has()

	mend := proxy.Fail(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	harness.Eventually(t, "it is not ready", func() bool { return !isReady(p) })
	Contains(t, p.Log.String(), "The node watch is broken")
	Equal(t, "the metric", 0.0, p.Metric(t, "gantry_node_watch_up"))
	u.Tries(w).Says("Gantry could not check this request")
	mend()
	p.Ready(t)
	harness.Eventually(t, "it judges again", func() bool { return u.Tries(w).Err == nil })
}

func TestAnExpiredCertificateFromFilesIsNotReady(t *testing.T) {
	dir := t.TempDir()
	write := func(maxAge time.Duration) { // from an hour ago
		certPEM, keyPEM, err := cert.GenerateSelfSignedCertKeyWithOptions(cert.SelfSignedCertKeyOptions{Host: "gantry", MaxAge: maxAge})
		NoError(t, errors.Join(err, os.WriteFile(filepath.Join(dir, "tls.key"), keyPEM, 0o600), os.WriteFile(filepath.Join(dir, "tls.crt"), certPEM, 0o600)))
	}
	write(time.Minute)
	p := env.Launch(t, harness.Address(t), "--cert-dir", dir)
	harness.Eventually(t, "it says why", func() bool { return !isReady(p) && strings.Contains(p.Log.String(), "has expired") })
	write(24 * time.Hour)
	p.Ready(t)
}
