package operations

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// proxy stands in for the Service. Like its endpoints, it learns late which replicas are ready.
type proxy struct {
	mu              sync.Mutex
	replicas, ready []*harness.Process
	turn            int
}

func startProxy(t *testing.T, e *harness.Env) *proxy {
	listener, err := net.Listen("tcp", service(e))
	NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	p := &proxy{}
	go func() {
		for ; t.Context().Err() == nil; time.Sleep(500 * time.Millisecond) {
			p.refresh()
		}
	}()
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return // the test has ended
			}
			go p.forward(caller)
		}
	}()
	return p
}

func (p *proxy) refresh(added ...*harness.Process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.replicas = append(p.replicas, added...)
	p.ready = nil
	for _, replica := range p.replicas {
		if isReady(replica) {
			p.ready = append(p.ready, replica)
		}
	}
}

func (p *proxy) forward(caller net.Conn) {
	defer func() { _ = caller.Close() }()
	p.mu.Lock()
	p.turn++
	ready, turn := p.ready, p.turn
	p.mu.Unlock()
	if len(ready) == 0 {
		return
	}
	replica, err := net.Dial("tcp", ready[turn%len(ready)].Webhook)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(replica, caller)
		_ = replica.Close()
	}()
	_, _ = io.Copy(caller, replica)
}

// keepApplying fails the test if a request does.
func keepApplying(t *testing.T, e *harness.Env) (sent *atomic.Int64, stop func()) {
	var clients sync.WaitGroup
	sent = &atomic.Int64{}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	for range 3 {
		u := e.User(t)
		w := Workflow(t, harness.On("aws"), "spec.overrides: [{when: {platform: {equals: aws}}, orchestration: {iterations: 2}}]")
		another := Workflow(t, harness.On("aws"), "metadata.name: another")
		u.Applies(w).OK()
		clients.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
				if err := errors.Join(u.Applies(w).Err, u.Tries(another).Err); err != nil {
					t.Errorf("a request failed after %d: %v", sent.Load(), err)
					return
				}
				sent.Add(1)
			}
		})
	}
	return sent, func() {
		cancel()
		clients.Wait()
	}
}

func TestNoRequestFailsThroughRotationsAndARollingRestart(t *testing.T) {
	p := startProxy(t, env)
	launch := func() *harness.Process {
		return env.Launch(t, harness.Address(t), "--cert-source=self-signed", "--shutdown-delay=3s", "--leader-elect", "--audit")
	}
	replicas := []*harness.Process{launch(), launch()} // they race to make the Secret
	p.refresh(replicas[0].Ready(t), replicas[1].Ready(t))
	NoError(t, env.WaitEnforcing(context.Background()))

	sent, stop := keepApplying(t, env)
	defer stop()

	u := operator(t, env)
	for _, key := range []string{"tls.crt", "ca.crt"} {
		old, oldCA := served(replicas[0].Webhook), Get(u.Reads(Object(t, servingSecret)).Object, "data[ca.crt]")
		u.Patches(Object(t, servingSecret), "data: {"+key+": null}").OK()
		for _, replica := range replicas {
			harness.Eventually(t, "a new certificate is served", func() bool { return !served(replica.Webhook).Equal(old) })
		}
		Equal(t, "the CA changes", key == "ca.crt", oldCA != Get(u.Reads(Object(t, servingSecret)).Object, "data[ca.crt]"))
	}
	for _, old := range replicas {
		p.refresh(launch().Ready(t))
		before := sent.Load()
		NoError(t, old.Terminate())
		Equal(t, "requests went on meanwhile", true, sent.Load() > before)
	}
}

func TestFilesAreReloadedAndAHalfWrittenPairIsNot(t *testing.T) {
	dir := t.TempDir()
	write := func(name string, data []byte) { NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o600)) }
	pair := func(host string) (certPEM, keyPEM []byte) {
		certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
		NoError(t, err)
		return certPEM, keyPEM
	}
	certPEM, keyPEM := pair("first")
	write("tls.crt", certPEM)
	write("tls.key", keyPEM)
	p := env.Launch(t, harness.Address(t), "--cert-dir", dir).Ready(t)

	certPEM, keyPEM = pair("second")
	write("tls.crt", certPEM)
	harness.Eventually(t, "the half pair is noticed", func() bool { return strings.Contains(p.Log.String(), "private key does not match") })
	Equal(t, "served", "first", served(p.Webhook).DNSNames[0])
	write("tls.key", keyPEM)
	harness.Eventually(t, "the new pair is served", func() bool { return served(p.Webhook).DNSNames[0] == "second" })

	// With client CAs, a caller without a certificate gets no further than the handshake.
	guarded := env.Launch(t, harness.Address(t), "--cert-dir", dir, "--client-ca-file", filepath.Join(dir, "tls.crt")).Ready(t)
	connection, err := tls.Dial("tcp", guarded.Webhook, &tls.Config{InsecureSkipVerify: true})
	NoError(t, err)
	_, err = connection.Read(make([]byte, 1))
	Contains(t, errors.Join(err, connection.Close()).Error(), "certificate required")
}
