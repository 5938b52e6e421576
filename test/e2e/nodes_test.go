package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/cli"
	"github.com/gantry-admission/gantry/internal/cluster"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

const twoGPUs = `<nvidia_smi_log>
<gpu><uuid>GPU-a</uuid><serial>111</serial><platformInfo><chassis_serial_number>C1</chassis_serial_number></platformInfo></gpu>
<gpu><uuid>GPU-b</uuid><serial>111</serial><platformInfo><chassis_serial_number>C1</chassis_serial_number></platformInfo></gpu></nvidia_smi_log>`

func newNode(t *testing.T, u *harness.User, name string) map[string]any {
	return u.Creates(Object(t, fmt.Sprintf(`{apiVersion: v1, kind: Node, spec: {providerID: "aws:///z/i-7"}, metadata: {name: %s,
  labels: {nvidia.com/gpu.present: "true", nvidia.com/gpu.product: NVIDIA-GB200, example.com/pool: %[1]s, gpuid.github.com/gpu-9: stale}}}`, name))).OK().Object
}

func TestLabelAdvertiseAndList(t *testing.T) {
	u := env.User(t)
	node := newNode(t, u, "tools")
	version := func() any { return Get(u.Reads(node).Object, "metadata.resourceVersion") }
	for _, command := range []string{"label", "advertise"} {
		args := []string{"nodes", command, "tools", "--smi-xml", "-"}
		before := version()
		Contains(t, gantry(t, u, 0, twoGPUs, append(args, "--dry-run")...), "updated (dry run), 2 GPUs")
		Contains(t, gantry(t, u, 2, twoGPUs[:100], args...), "cut off")
		Equal(t, "the version after a dry run and a bad file", before, version())

		gantry(t, u, 0, twoGPUs, args...)
		before = version()
		Contains(t, gantry(t, u, 0, twoGPUs, args...), "unchanged")
		Equal(t, "the version after no change", before, version())
	}
	u.Reads(node).Is("metadata.labels[gpuid.github.com/gpu-9]", "null")

	w := Workflow(t, "spec.orchestration.target.nodeSelector[gpuid.github.com/chassis]: C1", "$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 4")
	Contains(t, gantry(t, u, 0, w, "nodes", "--workflow", "-"),
		"tools yes aws gb200 2 (annotation) - - aws i-7 aws:///z/i-7 chassis=C1,gpu-0=111", "gcp-0 no (nodeSelector) gcp gb200 4 (allocatable)")
	harness.Eventually(t, "the advertised GPUs are counted", func() bool { return strings.Contains(u.Tries(w).String(), "[fit.gpus]") })

	Contains(t, gantry(t, u, 0, w, "render", "--nodes-file", Write(t, u.NodesFile()), "-"), "detected-gpu-architecture: gb200")

	u.Patches(node, `metadata: {annotations: {KubeDevice/DeviceInfo: '{"used":null}'}}`).OK()
	Contains(t, gantry(t, u, 2, twoGPUs, "nodes", "advertise", "tools", "--smi-xml", "-"), `"used" is null`)
	Contains(t, gantry(t, u, 2, twoGPUs, "nodes", "label", "gone", "--smi-xml", "-"), "not found")
}

func TestAnIntervalRepeatsUntilStopped(t *testing.T) {
	u := env.User(t)
	node := newNode(t, u, "repeated")
	ctx, stop := context.WithCancel(context.Background())
	code := make(chan int)
	args := []string{"gantry", "nodes", "label", "repeated", "--smi-xml", Write(t, twoGPUs), "--interval", "20ms", "--kubeconfig", env.Kubeconfig}
	go func() { code <- cli.Main(ctx, args, nil, new(harness.Buffer), new(harness.Buffer)) }()
	for range 2 {
		harness.Eventually(t, "it is labelled", func() bool { return Get(u.Reads(node).Object, "metadata.labels[gpuid.github.com/chassis]") == "C1" })
		u.Patches(node, "metadata: {labels: {gpuid.github.com/chassis: null}}").OK()
	}
	stop()
	Equal(t, "the exit code", 0, <-code)
}

func TestAMetadataPatchLosesNoConcurrentChange(t *testing.T) {
	u := env.User(t)
	node := newNode(t, u, "raced")
	attempts := 0
	_, err := cluster.PatchMetadata(context.Background(), u.Client, client.ObjectKey{Name: "raced"}, func(n *corev1.Node) error {
		attempts++
		if attempts == 1 {
			u.Patches(node, "metadata: {labels: {count: a}}").OK()
		}
		n.Labels["count"] += "b"
		n.Spec.Unschedulable = true
		return nil
	})
	NoError(t, err)
	u.Reads(node).Is("metadata.labels.count", "ab").Is("spec.unschedulable", "null")

	ctx, cancel := context.WithCancel(context.Background())
	_, err = cluster.PatchMetadata(ctx, u.Client, client.ObjectKey{Name: "raced"}, func(n *corev1.Node) error {
		cancel()
		n.Labels["count"] = "c"
		return nil
	})
	Equal(t, "a cancelled retry ends", true, errors.Is(err, context.Canceled))
}

func TestTheDaemonSetsAccountMayChangeOnlyItsOwnKeys(t *testing.T) {
	u := env.User(t)
	newNode(t, u, "guarded")
	u.MustKubectl(nil, "apply", "--namespace", "gantry-system", "--warnings-as-errors", "-k", Root("config", "nodes"))
	config := rest.CopyConfig(env.Config)
	config.Impersonate.UserName = "system:serviceaccount:gantry-system:gantry-nodes"
	c, err := client.New(config, client.Options{})
	NoError(t, err)
	label := func(key string) error {
		_, err := cluster.PatchMetadata(context.Background(), c, client.ObjectKey{Name: "guarded"}, func(n *corev1.Node) error {
			n.Labels[key] = "a"
			return nil
		}, client.DryRunAll)
		return err
	}
	harness.Eventually(t, "another label is refused", func() bool { return apierrors.IsInvalid(label("team")) })
	NoError(t, label("gpuid.github.com/gpu-0"))
}
