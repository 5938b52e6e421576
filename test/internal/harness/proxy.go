package harness

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/gantry-admission/gantry/internal/testkit"
)

// Proxy stands between Gantry and the real API server, and passes everything on until it is told otherwise.
type Proxy struct {
	// Selectors has the label selector of each call that came with one, a line each.
	Selectors Buffer

	server *httptest.Server
	fault  atomic.Pointer[http.HandlerFunc]
	events sync.RWMutex
}

// Proxy puts one in the way of the servers that the test launches from now on.
func (e *Env) Proxy(t testing.TB) *Proxy {
	direct := e.Gantry.Config
	target, err := url.Parse(direct.Host)
	testkit.NoError(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.FlushInterval, forward.ErrorLog = -1, log.New(io.Discard, "", 0)
	forward.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(direct))
	testkit.NoError(t, err)

	p := &Proxy{}
	forward.ModifyResponse = func(response *http.Response) error {
		if response.Request.URL.Query().Has("watch") {
			response.Body = heldBody{ReadCloser: response.Body, gate: &p.events}
		}
		return nil
	}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if selector := r.URL.Query().Get("labelSelector"); selector != "" {
			_, _ = io.WriteString(&p.Selectors, selector+"\n")
		}
		if fault := p.fault.Load(); fault != nil {
			(*fault)(w, r)
		} else {
			forward.ServeHTTP(w, r)
		}
	}))
	p.server.EnableHTTP2, p.server.Config.ErrorLog = true, forward.ErrorLog
	p.server.StartTLS()

	e.Gantry.Config = rest.CopyConfig(direct)
	e.Gantry.Config.Host = p.server.URL
	e.Gantry.Config.CAData, err = cert.EncodeCertificates(p.server.Certificate())
	testkit.NoError(t, err)
	t.Cleanup(func() {
		e.Gantry.Config = direct
		p.server.Close()
	})
	return p
}

// Fail ends every connection, the watches too, and lets fault answer all calls until mend is called.
// The next call may still go out on a connection that has ended, and so never reach fault.
func (p *Proxy) Fail(fault http.HandlerFunc) (mend func()) {
	p.fault.Store(&fault)
	p.Drop()
	return func() {
		p.fault.Store(nil)
		p.Drop()
	}
}

// Drop ends every connection.
func (p *Proxy) Drop() { p.server.CloseClientConnections() }

// HoldEvents keeps every watch from hearing of changes, until release is called.
func (p *Proxy) HoldEvents() (release func()) {
	p.events.Lock()
	return p.events.Unlock
}

type heldBody struct {
	io.ReadCloser
	gate *sync.RWMutex
}

func (b heldBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	b.gate.RLock()
	defer b.gate.RUnlock()
	return n, err
}
