// Package reload keeps the server's policy the same as its file.
package reload

import (
	"context"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"

	"github.com/gantry-admission/gantry/internal/metrics"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/policy/policyfile"
)

// reloadInterval is a poll and not a watch, which also follows the symlink
// swap by which the kubelet updates a mounted ConfigMap.
const reloadInterval = time.Second

// PolicyFile is a policy file that reloads. A broken edit keeps the last good policy.
type PolicyFile struct {
	name    string
	terms   policy.Terms
	observe bool
	log     logr.Logger
	current atomic.Pointer[policy.Policy]
	// read are the files of the current policy.
	read    policyfile.Files
	lastErr string
}

// Open reads the file for the first time. The empty name gives the default policy.
func Open(name string, terms policy.Terms, observe bool, log logr.Logger) (*PolicyFile, error) {
	p, read, err := policyfile.Load(name, terms)
	if err != nil {
		return nil, err
	}
	f := &PolicyFile{name: name, terms: terms, observe: observe, log: log}
	f.adopt(p, read)
	return f, nil
}

// Current returns the policy in force. The pointer changes only when the policy does.
func (f *PolicyFile) Current() *policy.Policy { return f.current.Load() }

// Start reloads the file until the context ends.
func (f *PolicyFile) Start(ctx context.Context) error {
	ticker := time.NewTicker(reloadInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			f.reload()
		}
	}
}

// NeedLeaderElection is false, since every replica enforces the policy.
func (*PolicyFile) NeedLeaderElection() bool { return false }

func (f *PolicyFile) reload() {
	if f.lastErr == "" && !f.read.Changed() {
		return
	}
	p, read, err := policyfile.Load(f.name, f.terms)
	if err != nil {
		metrics.PolicyValid.Set(0)
		if err.Error() != f.lastErr {
			f.log.Error(err, "The policy file is broken; the last good policy stays in force")
		}
		f.lastErr = err.Error()
		return
	}
	f.adopt(p, read)
	f.log.Info("Reloaded the policy")
}

func (f *PolicyFile) adopt(p *policy.Policy, read policyfile.Files) {
	p.Observe = f.observe
	f.current.Store(p)
	f.read, f.lastErr = read, ""
	metrics.PolicyValid.Set(1)
	metrics.ExceptionExpiry.Reset()
	for i, exception := range p.Exceptions {
		if !exception.Ends.IsZero() {
			metrics.ExceptionExpiry.WithLabelValues(strconv.Itoa(i), exception.Objects(), strings.Join(exception.Rules, ",")).Set(float64(exception.Ends.Unix()))
		}
	}
	for _, warning := range p.Warnings {
		f.log.Info("A part of the policy may not do what is meant", "warning", warning)
	}
}
