package harness

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/cli"
	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	"github.com/gantry-admission/gantry/internal/testkit"
)

// The accounts that the default policy treats apart.
const (
	Flux       = "system:serviceaccount:flux-system:kustomize-controller"
	Controller = "system:serviceaccount:nvcre:nvcre-manager"
)

// User is someone with every permission, at work in a namespace of their own.
type User struct {
	client.Client
	Namespace string

	t   testkit.T
	env *Env
}

var namespaces atomic.Int64

// User makes a new namespace. Its labels are given as key, value.
func (e *Env) User(t testkit.T, labels ...string) *User {
	return e.UserIn(t, "test", labels...)
}

// UserIn makes one whose name is a prefix, a dash and a number.
func (e *Env) UserIn(t testkit.T, prefix string, labels ...string) *User {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(prefix, "-", namespaces.Add(1)), Labels: map[string]string{}}}
	for pair := range slices.Chunk(labels, 2) {
		namespace.Labels[pair[0]] = pair[1]
	}
	testkit.NoError(t, e.Client.Create(context.Background(), namespace))
	return (&User{Namespace: namespace.Name, t: t, env: e}).As("")
}

// As returns the user under another name, in the same namespace.
func (u *User) As(name string) *User {
	config := rest.CopyConfig(u.env.Config)
	config.WarningHandlerWithContext = collector{}
	if name != "" {
		config.Impersonate = rest.ImpersonationConfig{UserName: name, Groups: []string{"system:masters"}}
	}
	other := *u
	var err error
	other.Client, err = client.New(config, client.Options{Scheme: u.env.Client.Scheme(), Mapper: u.env.Client.RESTMapper()})
	testkit.NoError(u.t, err)
	return &other
}

type collector struct{}

func (collector) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if answer, ok := ctx.Value(collector{}).(*Answer); ok {
		answer.Warnings = append(answer.Warnings, text)
	}
}

// Own returns a copy of an object in the user's namespace.
func (u *User) Own(object map[string]any) *unstructured.Unstructured {
	own := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(object)}
	if namespaced, _ := u.IsObjectNamespaced(own); namespaced {
		own.SetNamespace(u.Namespace)
	}
	return own
}

func (u *User) do(object map[string]any, call func(context.Context, *unstructured.Unstructured) error) *Answer {
	answer, own := &Answer{t: u.t}, u.Own(object)
	answer.Err = call(context.WithValue(context.Background(), collector{}, answer), own)
	answer.Object = own.Object
	return answer
}

// Creates creates an object.
func (u *User) Creates(object map[string]any, opts ...client.CreateOption) *Answer {
	return u.do(object, func(ctx context.Context, o *unstructured.Unstructured) error { return u.Create(ctx, o, opts...) })
}

// Tries is a create that stores nothing.
func (u *User) Tries(object map[string]any) *Answer { return u.Creates(object, client.DryRunAll) }

// Applies is a server-side apply.
func (u *User) Applies(object map[string]any, opts ...client.ApplyOption) *Answer {
	return u.do(object, func(ctx context.Context, o *unstructured.Unstructured) error {
		return u.Apply(ctx, client.ApplyConfigurationFromUnstructured(o), append([]client.ApplyOption{client.FieldOwner("applier"), client.ForceOwnership}, opts...)...)
	})
}

// Patches sends a merge patch, given as YAML.
func (u *User) Patches(object map[string]any, patch string) *Answer {
	encoded, err := (&unstructured.Unstructured{Object: testkit.Object(u.t, patch)}).MarshalJSON()
	testkit.NoError(u.t, err)
	return u.do(object, func(ctx context.Context, o *unstructured.Unstructured) error {
		return u.Patch(ctx, o, client.RawPatch(types.MergePatchType, encoded), client.FieldOwner("patcher"))
	})
}

// Deletes deletes an object.
func (u *User) Deletes(object map[string]any, opts ...client.DeleteOption) *Answer {
	return u.do(object, func(ctx context.Context, o *unstructured.Unstructured) error { return u.Delete(ctx, o, opts...) })
}

// Reads reads an object.
func (u *User) Reads(object map[string]any) *Answer {
	return u.do(object, func(ctx context.Context, o *unstructured.Unstructured) error {
		return u.Get(ctx, client.ObjectKeyFromObject(o), o)
	})
}

// Kubectl runs the real kubectl with a manifest, which may be nil, on its stdin.
func (u *User) Kubectl(manifest any, args ...string) (output string, err error) {
	cmd := exec.CommandContext(context.Background(), filepath.Join(u.env.Binaries, "kubectl"),
		append([]string{"--kubeconfig", u.env.Kubeconfig, "--cache-dir", filepath.Join(u.env.Dir, "cache"), "--namespace", u.Namespace}, args...)...)
	if manifest != nil {
		cmd.Stdin = strings.NewReader(testkit.YAML(u.t, manifest))
	}
	combined, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w\n%s", strings.Join(args, " "), err, combined)
	}
	return string(combined), err
}

// MustKubectl is Kubectl that ends the test on an error.
func (u *User) MustKubectl(manifest any, args ...string) string {
	u.t.Helper()
	output, err := u.Kubectl(manifest, args...)
	testkit.NoError(u.t, err)
	return output
}

// Gantry runs the gantry command against the cluster.
func (u *User) Gantry(stdin any, args ...string) (stdout, stderr string, code int) {
	var out, errs strings.Builder
	args = slices.Concat([]string{"gantry"}, args, []string{"--kubeconfig", u.env.Kubeconfig, "--namespace", u.Namespace})
	code = cli.Main(context.Background(), args, strings.NewReader(testkit.YAML(u.t, stdin)), &out, &errs)
	return out.String(), errs.String(), code
}

// On returns the edit that targets a pool.
func On(pool string) string {
	return "spec.orchestration.target.nodeSelector[" + sandbox.LabelPool + "]: " + pool
}
