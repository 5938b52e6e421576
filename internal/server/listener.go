package server

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/gantry-admission/gantry/internal/server/callers"
)

// controller-runtime's server lets each connection hold a megabyte of headers, and
// another of HTTP/2 buffers, and has no option for either. The API server calls a
// Service with HTTP/1.1 and a few headers.
const (
	maxHeaderBytes = 16 << 10
	// maxAnswerTime is past the longest timeout that a webhook can have.
	maxAnswerTime = 35 * time.Second
	// maxIdleTime is past the 90 seconds for which the API server keeps a connection, even one
	// that it has never used. Were Gantry to close it first, a review sent just then would fail.
	maxIdleTime = 2 * time.Minute
)

// listener is a webhook server with those limits. The embedded one only keeps the paths and their metrics.
type listener struct {
	webhook.Server
	address string
	tls     *tls.Config
	// gate is nil where anyone may call.
	gate      *callers.Gate
	listening atomic.Bool
}

func newListener(address string) *listener {
	return &listener{Server: webhook.NewServer(webhook.Options{}), address: address, tls: &tls.Config{NextProtos: []string{"http/1.1"}}}
}

// Start serves until the context ends, and then finishes the reviews in flight.
func (l *listener) Start(ctx context.Context) error {
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", l.address)
	if err != nil {
		return err
	}
	handler := http.Handler(l.WebhookMux())
	if l.gate != nil {
		handler = l.gate.Guard(handler)
	}
	server := &http.Server{
		Handler:           handler,
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: maxIdleTime,
		ReadTimeout:       maxIdleTime + maxAnswerTime,
		WriteTimeout:      maxAnswerTime,
		IdleTimeout:       maxIdleTime,
	}
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(tls.NewListener(socket, l.tls)) }()
	l.listening.Store(true)
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), maxAnswerTime)
		defer cancel()
		return server.Shutdown(grace)
	}
}

// StartedChecker passes once the port is open and there is a certificate to serve.
func (l *listener) StartedChecker() healthz.Checker {
	return func(*http.Request) error {
		if !l.listening.Load() {
			return errors.New("not listening yet")
		}
		_, err := l.tls.GetCertificate(nil)
		return err
	}
}
