package server

// controller-runtime ends the process when it loses the lease, as a stalled API server makes it do.
// Here that stops only the background controllers, and the replica stands for election again.

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	ctrlelection "sigs.k8s.io/controller-runtime/pkg/leaderelection"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/gantry-admission/gantry/internal/telemetry"
)

const (
	leaseName     = "gantry"
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = 2 * time.Second
)

type candidate struct {
	mgr   manager.Manager
	lock  resourcelock.Interface
	setup func(manager.Manager) error
	// leading is held while a term's controllers run.
	leading sync.Mutex
}

// term is a manager that keeps what is added to it. A controller starts only once, so each term has its own.
type term struct {
	manager.Manager
	controllers []manager.Runnable
}

func (t *term) Add(controller manager.Runnable) error {
	t.controllers = append(t.controllers, controller)
	return nil
}

// whileLeading runs the controllers that setup adds, whenever this replica holds the lease.
func whileLeading(mgr manager.Manager, namespace string, setup func(manager.Manager) error) error {
	// This first call tells the cluster's view which kinds to watch, before that starts.
	if err := setup(&term{Manager: mgr}); err != nil {
		return err
	}
	lock, err := ctrlelection.NewResourceLock(rest.CopyConfig(mgr.GetConfig()), mgr, ctrlelection.Options{
		LeaderElection: true, LeaderElectionID: leaseName, LeaderElectionNamespace: namespace, RenewDeadline: renewDeadline,
	})
	if err != nil {
		return fmt.Errorf("preparing the leader election: %w", err)
	}
	return mgr.Add(&candidate{mgr: mgr, lock: lock, setup: setup})
}

func (c *candidate) Start(ctx context.Context) error {
	for ctx.Err() == nil {
		elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
			Name: leaseName, Lock: c.lock, ReleaseOnCancel: true,
			LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod,
			Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: c.lead, OnStoppedLeading: func() {}},
		})
		if err != nil {
			return err
		}
		elector.Run(ctx)
	}
	c.leading.Lock()
	defer c.leading.Unlock()
	return nil
}

func (c *candidate) lead(ctx context.Context) {
	c.leading.Lock()
	defer c.leading.Unlock()
	log := c.mgr.GetLogger()
	t := &term{Manager: c.mgr}
	if err := c.setup(t); err != nil {
		log.Error(err, "Could not set up the background controllers")
	}
	var running sync.WaitGroup
	for _, controller := range t.controllers {
		running.Go(func() {
			if err := controller.Start(ctx); err != nil && ctx.Err() == nil {
				log.Error(err, "A background controller has stopped")
			}
		})
	}
	running.Wait()
	telemetry.AuditFindings.Reset()
	telemetry.AuditRefusals.Reset()
	log.Info("No longer leading; the background controllers have stopped")
}
