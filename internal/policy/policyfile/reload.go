package policyfile

import (
	"context"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"

	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/telemetry"
)

// reloadInterval is a poll and not a watch, which also follows the symlink
// swap by which the kubelet updates a mounted ConfigMap.
const reloadInterval = time.Second

// Reloader is a policy file that reloads. A broken edit keeps the last good policy.
type Reloader struct {
	name    string
	terms   policy.Terms
	observe bool
	log     logr.Logger
	current atomic.Pointer[policy.Policy]
	// read are the files of the current policy.
	read    Files
	lastErr string
}

// Watch reads the file for the first time. The empty name gives the default policy.
func Watch(name string, terms policy.Terms, observe bool, log logr.Logger) (*Reloader, error) {
	p, read, err := Load(name, terms)
	if err != nil {
		return nil, err
	}
	f := &Reloader{name: name, terms: terms, observe: observe, log: log}
	f.adopt(p, read)
	return f, nil
}

// Current returns the policy in force. The pointer changes only when the policy does.
func (f *Reloader) Current() *policy.Policy { return f.current.Load() }

// Start reloads the file until the context ends.
func (f *Reloader) Start(ctx context.Context) error {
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
func (*Reloader) NeedLeaderElection() bool { return false }

func (f *Reloader) reload() {
	if f.lastErr == "" && !f.read.Changed() {
		return
	}
	p, read, err := Load(f.name, f.terms)
	if err != nil {
		telemetry.PolicyValid.Set(0)
		if err.Error() != f.lastErr {
			f.log.Error(err, "The policy file is broken; the last good policy stays in force")
		}
		f.lastErr = err.Error()
		return
	}
	f.adopt(p, read)
	f.log.Info("Reloaded the policy")
}

func (f *Reloader) adopt(p *policy.Policy, read Files) {
	p.Observe = f.observe
	f.current.Store(p)
	f.read, f.lastErr = read, ""
	telemetry.PolicyValid.Set(1)
	telemetry.ExceptionExpiry.Reset()
	for i, exception := range p.Exceptions {
		if !exception.Ends.IsZero() {
			telemetry.ExceptionExpiry.WithLabelValues(strconv.Itoa(i), exception.Objects(), strings.Join(exception.Rules, ",")).Set(float64(exception.Ends.Unix()))
		}
	}
	for _, warning := range p.Warnings {
		f.log.Info("A part of the policy may not do what is meant", "warning", warning)
	}
}
