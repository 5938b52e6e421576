// Package bench measures Gantry beside OPA and beside a webhook that only says
// yes. Each server is a process of its own, over TLS on loopback. It needs Linux's /proc.
package bench

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

const floorAddress, floorCerts = "GANTRY_FLOOR_ADDRESS", "GANTRY_FLOOR_CERTS"

func TestMain(m *testing.M) {
	host, digits, err := net.SplitHostPort(os.Getenv(floorAddress))
	if err != nil {
		os.Exit(m.Run())
	}
	log.SetLogger(logr.Discard())
	port, _ := strconv.Atoi(digits)
	floor := webhook.NewServer(webhook.Options{Host: host, Port: port, CertDir: os.Getenv(floorCerts)})
	floor.Register("/", &admission.Webhook{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response { return admission.Allowed("") })})
	panic(floor.Start(context.Background()))
}

// rig is a control plane, and a certificate for the servers that are not Gantry.
type rig struct {
	*harness.Env
	certs  string
	bundle []byte
}

func newRig(b *testing.B) rig { return newRigWith(b, "default") }

func newRigWith(b *testing.B, overlay string) rig {
	env, err := harness.Start(harness.StandIns(), overlay)
	b.Cleanup(func() { NoError(b, env.Close()) })
	NoError(b, err)
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	NoError(b, err)
	r := rig{Env: env, certs: b.TempDir(), bundle: certPEM}
	NoError(b, os.WriteFile(filepath.Join(r.certs, "tls.crt"), certPEM, 0o600))
	NoError(b, os.WriteFile(filepath.Join(r.certs, "tls.key"), keyPEM, 0o600))
	return r
}

func (r rig) gantry(b *testing.B, flags ...string) *harness.Process {
	p := r.Launch(b, r.Gantry.Options.WebhookAddress, append(flags, "--cert-source=self-signed")...).Ready(b)
	NoError(b, r.WaitEnforcing(context.Background()))
	return p
}

func (r rig) floor(b *testing.B) (address string, pid int) {
	address = harness.Address(b)
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), floorAddress+"="+address, floorCerts+"="+r.certs)
	return address, start(b, cmd, address)
}

func start(b *testing.B, cmd *exec.Cmd, address string) (pid int) {
	NoError(b, cmd.Start())
	b.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // it reports the kill
	})
	harness.Eventually(b, cmd.Path+" listens", func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
	return cmd.Process.Pid
}

// cpu returns the time that all of a process's threads have run.
func cpu(b *testing.B, pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		nanoseconds, err := strconv.ParseInt(strings.Fields(File(b, thread))[0], 10, 64)
		NoError(b, err)
		total += time.Duration(nanoseconds)
	}
	return total
}
