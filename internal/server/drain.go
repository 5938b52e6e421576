package server

// The API server goes on calling a replica for some seconds after it is told to
// stop, until the Service's endpoints have changed everywhere.

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// drainingServer is a webhook server that can be on its way out.
type drainingServer struct {
	webhook.Server
	draining atomic.Bool
}

// Register makes callers give up their connections while draining, so that
// none is reused at the moment when it closes.
func (s *drainingServer) Register(path string, next http.Handler) {
	s.Server.Register(path, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.draining.Load() {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	}))
}

func (s *drainingServer) ready(r *http.Request) error {
	if s.draining.Load() {
		return errors.New("shutting down")
	}
	return s.StartedChecker()(r)
}

// outlive returns a context that ends a delay after ctx does.
func (s *drainingServer) outlive(ctx context.Context, delay time.Duration, log logr.Logger) context.Context {
	delayed, cancel := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() {
		s.draining.Store(true)
		log.Info("Shutting down after the delay", "delay", delay.String())
		time.AfterFunc(delay, cancel)
	})
	return delayed
}
