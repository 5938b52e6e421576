package stack

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// project is one whose own code runs in a program of test/stack.
type project struct {
	name, module string
	// account is the one that its own install gives it.
	account string
	// crds and webhooks are its files in the module.
	crds, webhooks string
	// served are the ends of the webhook paths that the program serves.
	served []string
	// podSelector is what the project's own install adds to its webhooks for pods.
	podSelector *metav1.LabelSelector
	// namespaces are those that its webhooks are called for.
	namespaces *metav1.LabelSelector
}

var (
	trainer = project{
		name: "trainer", module: "github.com/kubeflow/trainer/v2", account: "system:serviceaccount:kubeflow-system:kubeflow-trainer-controller-manager",
		crds: "manifests/base/crds/trainer.*.yaml", webhooks: "manifests/base/webhook/manifests.yaml",
		served: []string{"trainjob", "trainingruntime"},
	}
	jobSet = project{
		name: "jobset", module: "sigs.k8s.io/jobset",
		crds: "config/components/crd/bases/*.yaml", webhooks: "config/components/webhook/manifests.yaml",
		served: []string{"-jobset", "-pod"},
		podSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: "jobset.sigs.k8s.io/jobset-name", Operator: metav1.LabelSelectorOpExists},
		}},
	}
	kueue = project{
		name: "kueue", module: "sigs.k8s.io/kueue", account: "system:serviceaccount:kueue-system:kueue-controller-manager",
		crds: "config/components/crd/bases/*.yaml", webhooks: "config/components/webhook/manifests.yaml",
		served: []string{
			"-clusterqueue", "-cohort", "-resourceflavor", "-workload", "-job", "-jobset", "-pod", "-trainjob",
			"-deployment", "-statefulset", "-leaderworkerset", "-mpijob", "-pytorchjob", "-raycluster", "-rayjob", "-rayservice",
		},
		namespaces: managedByKueue,
	}

	// These four run in one program, under the account of the first.
	leaderWorkerSets = project{
		name: "lws", module: "sigs.k8s.io/lws", account: "system:serviceaccount:operators:operators",
		crds: "config/crd/bases/leaderworkerset.*.yaml", webhooks: "config/webhook/manifests.yaml",
		served: []string{"-leaderworkerset", "-pod"},
		podSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: "leaderworkerset.sigs.k8s.io/name", Operator: metav1.LabelSelectorOpExists},
		}},
	}
	trainingOperator = project{
		name: "training-operator", module: "github.com/kubeflow/training-operator",
		crds: "manifests/base/crds/kubeflow.org_pytorchjobs.yaml", webhooks: "manifests/base/webhook/manifests.yaml",
		served: []string{"-pytorchjob"},
	}
	mpiOperator = project{name: "mpi-operator", module: "github.com/kubeflow/mpi-operator", crds: "manifests/base/kubeflow.org_mpijobs.yaml"}
	kubeRay     = project{name: "kuberay", module: "github.com/ray-project/kuberay/ray-operator", crds: "config/crd/bases/*.yaml"}
	operators   = []project{leaderWorkerSets, trainingOperator, mpiOperator, kubeRay}
)

func (p project) file(name string) string {
	return filepath.Join(harness.ModuleDir(testkit.Root("test", "stack"), p.module), name)
}

// crdsOf returns the stand-ins, with the projects' own in their place.
func crdsOf(projects ...project) []*apiextensionsv1.CustomResourceDefinition {
	crds := harness.StandIns()
	for _, p := range projects {
		crds = harness.WithCRDs(crds, p.file(p.crds))
	}
	return crds
}

// OperatorCRDs returns the projects' own, of the kinds that are not built in.
func OperatorCRDs() []*apiextensionsv1.CustomResourceDefinition {
	return crdsOf(append([]project{jobSet}, operators...)...)
}

// addWebhooks names each configuration after the project, since most call theirs the same.
func (p project) addWebhooks(to *envtest.WebhookInstallOptions) error {
	if p.webhooks == "" {
		return nil
	}
	manifests, err := os.ReadFile(p.file(p.webhooks))
	isServed := func(config admissionv1.WebhookClientConfig) bool {
		return slices.ContainsFunc(p.served, func(end string) bool { return strings.HasSuffix(*config.Service.Path, end) })
	}
	for document := range strings.SplitSeq(string(manifests), "---\n") {
		switch {
		case strings.Contains(document, "kind: MutatingWebhookConfiguration"):
			config := &admissionv1.MutatingWebhookConfiguration{}
			err = errors.Join(err, yaml.Unmarshal([]byte(document), config))
			config.Name = p.name
			config.Webhooks = slices.DeleteFunc(config.Webhooks, func(hook admissionv1.MutatingWebhook) bool { return !isServed(hook.ClientConfig) })
			for i, hook := range config.Webhooks {
				config.Webhooks[i].ObjectSelector = p.selectorFor(hook.ClientConfig)
				config.Webhooks[i].NamespaceSelector = p.namespaces
			}
			to.MutatingWebhooks = append(to.MutatingWebhooks, config)
		case strings.Contains(document, "kind: ValidatingWebhookConfiguration"):
			config := &admissionv1.ValidatingWebhookConfiguration{}
			err = errors.Join(err, yaml.Unmarshal([]byte(document), config))
			config.Name = p.name
			config.Webhooks = slices.DeleteFunc(config.Webhooks, func(hook admissionv1.ValidatingWebhook) bool { return !isServed(hook.ClientConfig) })
			for i, hook := range config.Webhooks {
				config.Webhooks[i].ObjectSelector = p.selectorFor(hook.ClientConfig)
				config.Webhooks[i].NamespaceSelector = p.namespaces
			}
			to.ValidatingWebhooks = append(to.ValidatingWebhooks, config)
		}
	}
	return err
}

func (p project) selectorFor(config admissionv1.WebhookClientConfig) *metav1.LabelSelector {
	if strings.HasSuffix(*config.Service.Path, "-pod") {
		return p.podSelector
	}
	return nil
}

// serve builds a program of test/stack, points the projects' webhooks at loopback, and returns when the program listens there.
func serve(e *harness.Env, program string, projects []project, flags ...string) error {
	ctx, binary := context.Background(), filepath.Join(e.Dir, program)
	build := exec.CommandContext(ctx, "go", "build", "-C", testkit.Root("test", "stack"), "-ldflags=-s", "-o", binary, "./"+program)
	build.Stderr = os.Stderr
	err := build.Run()
	hooks := &envtest.WebhookInstallOptions{LocalServingHost: "127.0.0.1"}
	for _, p := range projects {
		err = errors.Join(err, p.addWebhooks(hooks))
	}
	if err != nil {
		return err
	}
	e.OnClose(hooks.Cleanup)
	if err := hooks.Install(e.Config); err != nil {
		return err
	}
	kubeconfig, err := kubeconfigAs(e, projects[0].account)
	if err != nil {
		return err
	}
	port := strconv.Itoa(hooks.LocalServingPort)
	if err := launch(e, binary, append(flags, "--kubeconfig", kubeconfig, "--port", port, "--cert-dir", hooks.LocalServingCertDir)...); err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", "127.0.0.1:"+port)
		return err == nil && connection.Close() == nil, nil
	})
}

// kubeconfigAs writes one that has every right under an account's name.
func kubeconfigAs(e *harness.Env, account string) (file string, _ error) {
	config, err := clientcmd.LoadFromFile(e.Kubeconfig)
	if err != nil {
		return "", err
	}
	binding := &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "operator-"},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: account}},
	}
	if err := e.Client.Create(context.Background(), binding); err != nil {
		return "", err
	}
	for _, user := range config.AuthInfos {
		user.Impersonate, user.ImpersonateGroups = account, []string{"system:masters"}
	}
	file = filepath.Join(e.Dir, "kubeconfig-"+strings.ReplaceAll(account, ":", "-"))
	return file, clientcmd.WriteToFile(*config, file)
}

// launch runs a program until the Env closes. If it has ended before, that fails the tests and shows the end of its log.
func launch(e *harness.Env, binary string, args ...string) error {
	ctx, kill := context.WithCancel(context.Background())
	var log harness.Buffer
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Stderr = &log
	e.OnClose(func() error {
		kill()
		_ = cmd.Wait() // its state says how it ended
		if cmd.ProcessState == nil || !cmd.ProcessState.Exited() {
			return nil
		}
		text := log.String()
		return fmt.Errorf("%s ended early:\n%s", filepath.Base(binary), text[max(0, len(text)-4000):])
	})
	return cmd.Start()
}

// SecondScheduler is a further profile of kube-scheduler.
const SecondScheduler = "packing-scheduler"

func launchScheduler(e *harness.Env) error {
	config := filepath.Join(e.Dir, "scheduler.yaml")
	err := os.WriteFile(config, fmt.Appendf(nil, `
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: %q, qps: 1000, burst: 1000}
leaderElection: {leaderElect: false}
podMaxBackoffSeconds: 1
profiles: [{schedulerName: default-scheduler}, {schedulerName: %s}]
`, e.Kubeconfig, SecondScheduler), 0o600)
	if err != nil {
		return err
	}
	return launch(e, testkit.Root("bin", "kube-scheduler"), "--config", config, "--secure-port=0", "--feature-gates", featureGates)
}

// launchControllers gives each its own account, as a cluster does, since a policy may go by it.
func launchControllers(e *harness.Env) error {
	return launch(e, testkit.Root("bin", "kube-controller-manager"),
		"--kubeconfig", e.Kubeconfig, "--secure-port=0", "--leader-elect=false", "--use-service-account-credentials", "--kube-api-qps=1000", "--kube-api-burst=1000",
		"--pvclaimbinder-sync-period=2s", // a claim that came before its volume waits for this
		"--controllers=job,cronjob,deployment,replicaset,statefulset,serviceaccount,resourcequota,persistentvolume-binder,attachdetach,ephemeral-volume,resource-claim-controller",
		"--feature-gates", featureGates, "--flex-volume-plugin-dir", filepath.Join(e.Dir, "flex"))
}
