// Package callers lets only the API server ask for a review. Without a change to its flags the API
// server shows no credentials, but it does call whatever path the webhook configurations name. So
// Gantry writes a secret into those paths, and answers at no others.
package callers

import (
	"context"
	"maps"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	// overlap is how long a path still works after it is replaced, for an API server that lags.
	overlap = 10 * time.Second
	// rereadInterval bounds the reads that strangers can cause.
	rereadInterval = 250 * time.Millisecond
	rereadTimeout  = 2 * time.Second
)

// Gate knows the paths that the API server calls.
type Gate struct {
	// read returns those paths, past any cache.
	read func(context.Context) ([]string, error)

	mutex   sync.RWMutex
	current sets.Set[string]
	// passing are further paths, each until some time.
	passing map[string]time.Time

	rereading sync.Mutex
	rereadAt  time.Time
}

// Guard answers 404 at any other path, and reads nothing of such a request. The next handler does not see the secret.
func (g *Gate) Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !g.knows(r.URL.Path) && !g.knowsAfterReading(r.URL.Path) {
			w.Header().Set("Connection", "close")
			http.NotFound(w, r)
			return
		}
		r = r.Clone(r.Context())
		r.URL.Path, _ = split(r.URL.Path)
		r.RequestURI = r.URL.RequestURI()
		next.ServeHTTP(w, r)
	})
}

func (g *Gate) knows(path string) bool {
	g.mutex.RLock()
	defer g.mutex.RUnlock()
	return g.current.Has(path) || time.Now().Before(g.passing[path])
}

// knowsAfterReading is for an API server that has seen a new path before this replica. All who wait share one read.
func (g *Gate) knowsAfterReading(path string) bool {
	arrived := time.Now()
	g.rereading.Lock()
	defer g.rereading.Unlock()
	if g.rereadAt.Before(arrived) {
		time.Sleep(time.Until(g.rereadAt.Add(rereadInterval)))
		g.rereadAt = time.Now()
		ctx, cancel := context.WithTimeout(context.Background(), rereadTimeout)
		defer cancel()
		paths, _ := g.read(ctx) // what cannot be read stays unknown
		g.allowBriefly(paths)
	}
	return g.knows(path)
}

// set replaces the paths. With hasServed, the earlier ones still work for a while.
func (g *Gate) set(paths []string, hasServed bool) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	next := sets.New(paths...)
	if hasServed {
		g.letPass(g.current.Difference(next).UnsortedList())
	} else {
		clear(g.passing)
	}
	g.current = next
}

// allowBriefly lets some paths pass for as long as an API server may lag.
func (g *Gate) allowBriefly(paths []string) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.letPass(paths)
}

// letPass needs the mutex.
func (g *Gate) letPass(paths []string) {
	now := time.Now()
	maps.DeleteFunc(g.passing, func(_ string, until time.Time) bool { return until.Before(now) })
	for _, path := range paths {
		g.passing[path] = now.Add(overlap)
	}
}
