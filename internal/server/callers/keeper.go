package callers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Flag is the server's flag for secret paths. A pod that has it can serve them.
const Flag = "--secret-paths"

const (
	installName = "gantry"
	// syncInterval is cheap: a pass reads only the watches.
	syncInterval = 500 * time.Millisecond
	callTimeout  = 10 * time.Second
	// renewInterval bounds the use of a secret that has got out. The API server's error for a failed
	// call shows the path to the requester, so each replica also renews the secrets when it starts.
	renewInterval = time.Hour
	// handover is how long an earlier server that is no pod is given to stop.
	handover = 30 * time.Second
)

// Options say where Gantry is installed.
type Options struct {
	Namespace string
	// FillsBundles says that a CA bundle is there only if a server has run before.
	FillsBundles bool
}

// keeper needs no leader: replicas that write at once conflict, and the loser takes the winner's paths.
type keeper struct {
	gate    *Gate
	watches cache.Cache
	reader  client.Reader
	writer  client.Writer
	log     logr.Logger

	isReady atomic.Bool
	// notBefore is the end of the handover.
	notBefore time.Time
	// renewAt is by the type of a configuration, and has no entry for one that is due.
	renewAt     map[string]time.Time
	lastMessage string
}

func emptyConfigurations() []client.Object {
	return []client.Object{&admissionv1.MutatingWebhookConfiguration{}, &admissionv1.ValidatingWebhookConfiguration{}}
}

// read leaves out a configuration that does not exist.
func read(ctx context.Context, from client.Reader) (found []client.Object, _ error) {
	for _, configuration := range emptyConfigurations() {
		err := from.Get(ctx, client.ObjectKey{Name: installName}, configuration)
		if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading the webhook configurations: %w", err)
		}
		if err == nil {
			found = append(found, configuration)
		}
	}
	return found, nil
}

func pathsOf(configurations []client.Object) (paths []string) {
	for _, configuration := range configurations {
		paths = append(paths, calledPaths(configuration)...)
	}
	return paths
}

// Setup keeps secret paths in the webhook configurations while the manager runs. Call it before the manager starts.
func Setup(ctx context.Context, mgr manager.Manager, opts Options) (*Gate, error) {
	named := cache.ByObject{Field: fields.OneTermEqualSelector("metadata.name", installName)}
	replicas := cache.ByObject{
		Namespaces: map[string]cache.Config{opts.Namespace: {}}, Label: labels.SelectorFromSet(labels.Set{"app.kubernetes.io/name": installName}),
	}
	watches, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient: mgr.GetHTTPClient(), Mapper: mgr.GetRESTMapper(),
		ByObject: map[client.Object]cache.ByObject{
			&admissionv1.MutatingWebhookConfiguration{}: named, &admissionv1.ValidatingWebhookConfiguration{}: named, &corev1.Pod{}: replicas,
		},
	})
	if err != nil {
		return nil, fmt.Errorf("watching the webhook configurations: %w", err)
	}
	k := &keeper{
		watches: watches, reader: mgr.GetAPIReader(), writer: mgr.GetClient(),
		log: mgr.GetLogger().WithName("callers"), renewAt: map[string]time.Time{},
	}
	k.gate = &Gate{passing: map[string]time.Time{}, read: func(ctx context.Context) ([]string, error) {
		configurations, err := read(ctx, k.reader)
		return pathsOf(configurations), err
	}}
	if opts.FillsBundles && k.mayHaveBeenServed(ctx) {
		k.notBefore = time.Now().Add(handover)
	}
	return k.gate, errors.Join(k.followUpdates(ctx), mgr.Add(k), mgr.AddReadyzCheck("paths", k.ready))
}

// followUpdates lets the paths of each version pass. The API server may call one that is replaced again before the next sync.
func (k *keeper) followUpdates(ctx context.Context) error {
	handler := toolscache.ResourceEventHandlerFuncs{UpdateFunc: func(_, updated any) { k.gate.allowBriefly(calledPaths(updated.(client.Object))) }}
	for _, configuration := range emptyConfigurations() {
		informer, err := k.watches.GetInformer(ctx, configuration)
		if err == nil {
			_, err = informer.AddEventHandler(handler)
		}
		if err != nil {
			return fmt.Errorf("watching the webhook configurations: %w", err)
		}
	}
	return nil
}

func (k *keeper) mayHaveBeenServed(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	configurations, err := read(ctx, k.reader)
	return err != nil || slices.ContainsFunc(configurations, func(configuration client.Object) bool {
		return CallsOpenly(configuration) && slices.ContainsFunc(webhooksOf(configuration), func(w webhook) bool { return len(w.client.CABundle) > 0 })
	})
}

func (k *keeper) ready(*http.Request) error {
	if !k.isReady.Load() {
		return errors.New("the webhooks' paths are not known yet")
	}
	return nil
}

func (*keeper) NeedLeaderElection() bool { return false }

func (k *keeper) Start(ctx context.Context) error {
	stopped := make(chan error, 1)
	go func() { stopped <- k.watches.Start(ctx) }()
	k.watches.WaitForCacheSync(ctx)
	ticker := time.Tick(syncInterval)
	for {
		k.say(ctx, k.sync(ctx))
		select {
		case err := <-stopped:
			return err
		case <-ticker:
		}
	}
}

var (
	// errChanged ends a pass whose watches are behind a write. The next one has them in step.
	errChanged         = errors.New("the configurations have changed")
	errEarlierReplicas = errors.New("replicas of an earlier release may be serving, so anyone who reaches the port may call")
)

// sync returns why the paths are not as they should be.
func (k *keeper) sync(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	configurations, err := read(ctx, k.watches)
	if err != nil {
		return err
	}
	k.gate.set(pathsOf(configurations), k.isReady.Load())
	var pods corev1.PodList
	if err := k.watches.List(ctx, &pods); err != nil {
		k.isReady.Store(true)
		return fmt.Errorf("listing the replicas: %w", err)
	}
	if slices.ContainsFunc(configurations, func(c client.Object) bool { return secretOf(c) != "" }) {
		k.notBefore = time.Time{} // another replica has ended the handover
	}
	// An earlier release answers a secret path with 404. Its replicas are there in an upgrade, and again in a rollback.
	hasEarlier := slices.ContainsFunc(pods.Items, isEarlierReplica) || time.Now().Before(k.notBefore)
	var errs []error
	for _, configuration := range configurations {
		errs = append(errs, k.keep(ctx, configuration, hasEarlier))
	}
	if !slices.Contains(errs, errChanged) {
		k.isReady.Store(true)
	}
	if hasEarlier {
		errs = append(errs, errEarlierReplicas)
	}
	return cmp.Or(errs...)
}

func (k *keeper) keep(ctx context.Context, stored client.Object, hasEarlier bool) error {
	kind, secret := fmt.Sprintf("%T", stored), secretOf(stored)
	isDue := secret == "" || time.Now().After(k.renewAt[kind])
	switch {
	case hasEarlier:
		secret, isDue = "", false
	case isDue:
		secret = newSecret()
	}
	wanted := withSecret(stored, secret)
	if equality.Semantic.DeepEqual(wanted, stored) {
		return nil
	}
	err := k.writer.Update(ctx, wanted)
	if err == nil && isDue {
		k.renewAt[kind] = time.Now().Add(renewInterval)
	}
	if err == nil || apierrors.IsConflict(err) {
		return errChanged
	}
	return fmt.Errorf("writing them: %w", err)
}

// isEarlierReplica goes by the flag, which every install of this release passes.
func isEarlierReplica(pod corev1.Pod) bool {
	hasEnded := pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded ||
		pod.DeletionTimestamp != nil && pod.DeletionTimestamp.Time.Before(time.Now())
	return !hasEnded && !slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return slices.Contains(c.Args, Flag) })
}

// say logs who may call when that changes, and not on every pass.
func (k *keeper) say(ctx context.Context, problem error) {
	message := "Only the API server may call the webhooks"
	if problem != nil {
		message = "The webhooks' secret paths are not in order: " + problem.Error()
	}
	if message != k.lastMessage && !errors.Is(problem, errChanged) && ctx.Err() == nil {
		k.log.Info(message)
		k.lastMessage = message
	}
}
