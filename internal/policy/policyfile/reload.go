package policyfile

import (
	"context"
	"fmt"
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

// saveInterval is the pause after a backup has failed.
const saveInterval = 30 * time.Second

// Backup keeps the last good policy of a file across restarts, as the data of a ConfigMap.
type Backup interface {
	Save(ctx context.Context, data map[string]string) error
	Restore(ctx context.Context) (map[string]string, error)
}

// Reloader is a policy file that reloads. While the file is broken, the last good policy stays in force.
type Reloader struct {
	name    string
	terms   policy.Terms
	backup  Backup
	log     logr.Logger
	current atomic.Pointer[policy.Policy]
	// read are the files of the current policy.
	read    Files
	lastErr string
	// unsaved is the current policy until the backup has it. It is not tried before saveAt.
	unsaved map[string]string
	saveAt  time.Time
}

// Watch reads the file for the first time, or the backup if the file is broken.
// The empty name gives the default policy. The backup may be nil.
func Watch(ctx context.Context, name string, terms policy.Terms, backup Backup, log logr.Logger) (*Reloader, error) {
	f := &Reloader{name: name, terms: terms, backup: backup, log: log}
	p, read, err := Load(name, terms)
	if err == nil {
		f.adopt(p, read)
		return f, nil
	}
	if backup == nil {
		return nil, err
	}
	if restoreErr := f.restore(ctx); restoreErr != nil {
		return nil, fmt.Errorf("%w\nthere is no last good policy to start with: %w", err, restoreErr)
	}
	f.noteBroken(err)
	return f, nil
}

func (f *Reloader) restore(ctx context.Context) error {
	data, err := f.backup.Restore(ctx)
	if err != nil {
		return err
	}
	p, err := FromData("the backup", data, f.terms)
	if err != nil {
		return err
	}
	f.enforce(p)
	return nil
}

// Current returns the policy in force. The pointer changes only when the policy does.
func (f *Reloader) Current() *policy.Policy { return f.current.Load() }

// Start reloads the file until the context ends.
func (f *Reloader) Start(ctx context.Context) error {
	ticker := time.NewTicker(reloadInterval)
	defer ticker.Stop()
	for {
		f.save(ctx)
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
		f.noteBroken(err)
		return
	}
	f.adopt(p, read)
	f.log.Info("Reloaded the policy")
}

func (f *Reloader) noteBroken(err error) {
	telemetry.PolicyValid.Set(0)
	if err.Error() != f.lastErr {
		f.log.Error(err, "The policy file is broken; the last good policy stays in force")
	}
	f.lastErr = err.Error()
}

// adopt takes a policy that has been read from the file.
func (f *Reloader) adopt(p *policy.Policy, read Files) {
	f.enforce(p)
	f.read, f.lastErr = read, ""
	telemetry.PolicyValid.Set(1)
	if f.backup != nil && f.name != "" {
		f.unsaved, f.saveAt = read.configMapData(f.name), time.Time{}
	}
}

func (f *Reloader) save(ctx context.Context) {
	if f.unsaved == nil || time.Now().Before(f.saveAt) {
		return
	}
	err := f.backup.Save(ctx, f.unsaved)
	if err == nil {
		f.unsaved = nil
		return
	}
	if f.saveAt.IsZero() && ctx.Err() == nil {
		f.log.Error(err, "Could not back the policy up; trying again")
	}
	f.saveAt = time.Now().Add(saveInterval)
}

func (f *Reloader) enforce(p *policy.Policy) {
	f.current.Store(p)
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
