package refusals

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"
)

const (
	writeInterval = 2 * time.Second
	writeTimeout  = 5 * time.Second
)

// Ledger adds the refusals of one replica to the ConfigMap that all replicas share. A nil one counts nothing.
type Ledger struct {
	ConfigMaps corev1client.ConfigMapInterface
	Log        logr.Logger

	mutex     sync.Mutex
	unwritten []Count
	isFailing bool
}

// Add counts one apply. It waits for no call.
func (l *Ledger) Add(key Key) {
	if l == nil {
		return
	}
	key.User = fmt.Sprintf("%.*s", maxUserLength, key.User)
	l.keep(Count{Key: key, Applies: 1, Last: time.Now().UTC().Truncate(time.Second)})
}

func (l *Ledger) keep(counts ...Count) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.unwritten = append(l.unwritten, counts...)
	if len(l.unwritten) > 2*maxCounts {
		l.unwritten = sum(l.unwritten)
	}
}

func (l *Ledger) take() (counts []Count) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	counts, l.unwritten = l.unwritten, nil
	return counts
}

// NeedLeaderElection is false, since each replica counts its own reviews.
func (*Ledger) NeedLeaderElection() bool { return false }

// Start writes until the context ends, and once more then.
func (l *Ledger) Start(ctx context.Context) error {
	ticks := time.Tick(writeInterval)
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-ticks:
		}
		l.flush(context.WithoutCancel(ctx))
	}
	return nil
}

func (l *Ledger) flush(ctx context.Context) {
	counts := l.take()
	if len(counts) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error { return l.addToStored(ctx, counts) })
	if err != nil {
		l.keep(counts...)
	}
	if err != nil && !l.isFailing {
		l.Log.Error(err, "Could not write the counts of refusals; trying again")
	}
	l.isFailing = err != nil
}

func (l *Ledger) addToStored(ctx context.Context, counts []Count) error {
	configMap, err := l.ConfigMaps.Get(ctx, ConfigMapName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	stored, err := Read(configMap, time.Now())
	if err != nil {
		l.Log.Error(err, "Could not read the counts of refusals")
	}
	write(configMap, sum(slices.Concat(stored, counts)))
	_, err = l.ConfigMaps.Update(ctx, configMap, metav1.UpdateOptions{})
	return err
}
