// Package reload keeps the server's policy the same as its file.
package reload

import (
	"context"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"

	"github.com/gantry-admission/gantry/internal/metrics"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/policy/policyfile"
	"github.com/gantry-admission/gantry/internal/rule"
)

// reloadInterval is a poll and not a watch, which also follows the symlink
// swap by which the kubelet updates a mounted ConfigMap.
const reloadInterval = time.Second

// PolicyFile is a policy file that reloads. A broken edit keeps the last good policy.
type PolicyFile struct {
	name    string
	rules   rule.Set
	observe bool
	log     logr.Logger
	current atomic.Pointer[policy.Policy]
	lastErr string
}

// Open reads the file for the first time. The empty name gives the default policy.
func Open(name string, rules rule.Set, observe bool, log logr.Logger) (*PolicyFile, error) {
	p, err := policyfile.Load(name, rules)
	if err != nil {
		return nil, err
	}
	p.Observe = observe
	f := &PolicyFile{name: name, rules: rules, observe: observe, log: log}
	f.adopt(p)
	metrics.PolicyValid.Set(1)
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
	p, err := policyfile.Load(f.name, f.rules)
	if err != nil {
		metrics.PolicyValid.Set(0)
		if err.Error() != f.lastErr {
			f.log.Error(err, "The policy file is broken; the last good policy stays in force")
		}
		f.lastErr = err.Error()
		return
	}
	metrics.PolicyValid.Set(1)
	p.Observe = f.observe
	if f.lastErr != "" || !reflect.DeepEqual(p, f.Current()) {
		f.adopt(p)
		f.log.Info("Reloaded the policy")
	}
	f.lastErr = ""
}

func (f *PolicyFile) adopt(p *policy.Policy) {
	f.current.Store(p)
	for _, warning := range p.Warnings {
		f.log.Info("A part of the policy does nothing", "warning", warning)
	}
}
