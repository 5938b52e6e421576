package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
	"github.com/gantry-admission/gantry/test/internal/signing"
)

const (
	policyHeader = "apiVersion: gantry.admission/v1alpha1\nkind: Policy\n"
	notPulled    = "image.pull $trainer.image"
	notAsked     = "preflight.unverified $trainer.image (advisory)"
)

func TestAnImageMustExistAndSuitTheNodes(t *testing.T) {
	u, images, unlisted := env.User(t), signing.NewRegistry(t), signing.NewRegistry(t)
	env.SetPolicy(t, "rules: {image.pull: deny, image.registry: off}\nimages: {registries: ["+images.Host+"/acme]}")
	amd64, both := images.Host+"/acme/train:amd64", images.Host+"/acme/train:both"
	images.Push("acme/train:amd64", "amd64")
	images.Push("acme/train:both", "amd64", "arm64")
	onGB200 := harness.On("gcp")

	u.Tries(running(t, amd64)).Has()
	u.Tries(Edit(t, running(t, both), onGB200)).Has()
	u.Tries(Edit(t, running(t, amd64), onGB200)).Has(notPulled).Says("built only for amd64, and its nodes are arm64", "linux/arm64")
	u.Tries(running(t, amd64+"-typo")).Has(notPulled).Says("does not exist")
	u.Tries(running(t, images.Host+"/acme/train@sha256:"+strings.Repeat("0", 64))).Has(notPulled).Says("does not exist")

	t.Run("in each place and kind", func(t *testing.T) {
		u.Tries(Edit(t, running(t, both), onGB200, "$pod.initContainers: [{name: a, image: "+amd64+"}]")).Has("image.pull $pod.initContainers[0].image")
		u.Tries(Edit(t, running(t, both), onGB200, "$pod.containers[0].image: "+amd64)).Has() // the trainer's replaces it
		u.Tries(Edit(t, running(t, both), "spec.overrides: [{when: {gpuArchitecture: {equals: gb200}}, "+Trainer("{image: "+amd64+"}")+"}]", onGB200)).
			Has("image.pull spec.overrides[0].jobTemplate.spec.workload.trainJob.trainer.image")
		u.Tries(WorkloadRun(t, runOn("gcp"), "spec.image: "+amd64)).Says("spec.image: ", "nodes are arm64")
		u.Tries(Certification(t, runOn("gcp"), "spec.image: "+amd64)).Says("spec.image: ", "nodes are arm64")
		u.Tries(Template(t, "spec.image: "+images.Host+"/acme/sender:1.2.0")).Has("image.pull spec.image")

		u.Creates(Runtime(t)).OK()
		job := TrainJob(t, "spec.trainer.image: "+amd64, "spec.trainer.resourcesPerNode.limits[nvidia.com/gpu]: 4")
		u.Tries(job).Has("image.pull spec.trainer.image (advisory)").Says("some nodes that it may get are arm64")
		selector := "{name: node, template: {spec: {template: {spec: {nodeSelector: {" + sandbox.LabelPool + ": gcp}}}}}}"
		u.Tries(Edit(t, job, "spec.runtimePatches: [{manager: a.b/c, trainingRuntimeSpec: {template: {spec: {replicatedJobs: ["+selector+"]}}}}]")).Has("image.pull spec.trainer.image")
	})
	t.Run("only listed registries are called", func(t *testing.T) {
		before := images.Requests.Load()
		u.Tries(running(t, unlisted.Host+"/acme/train:1")).Has()
		u.Tries(running(t, images.Host+"/other/train:1")).Has()
		Equal(t, "calls", []int64{0, before}, []int64{unlisted.Requests.Load(), images.Requests.Load()})
	})
	t.Run("check calls only when asked to", func(t *testing.T) {
		before := images.Requests.Load()
		args := []string{"check", "--policy", env.PolicyFile(), "--platform", "gcp", "--gpu-arch", "gb200", "-"}
		stdout, _, code := u.Gantry(running(t, amd64), args...)
		Equal(t, "exit code and calls", []int64{0, before}, []int64{int64(code), images.Requests.Load()})
		Contains(t, stdout, "image.pull, without gantry check --ask-registries")
		stdout, _, code = u.Gantry(running(t, amd64), append(args, "--ask-registries")...)
		Equal(t, "exit code", 1, code)
		Contains(t, stdout, "its nodes are arm64")
	})
	t.Run("credentials come from the Docker config", func(t *testing.T) {
		images.Intercept(t, func(w http.ResponseWriter, request *http.Request) bool {
			if user, password, _ := request.BasicAuth(); user == "gantry" && password == "hunter2" {
				return false
			}
			w.Header().Set("WWW-Authenticate", `Basic realm="images"`)
			w.WriteHeader(http.StatusUnauthorized)
			return true
		})
		dir := t.TempDir()
		t.Setenv("DOCKER_CONFIG", dir)
		u.Tries(running(t, amd64)).Has(notAsked).Says("answered 401")
		config := fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, images.Host, base64.StdEncoding.EncodeToString([]byte("gantry:hunter2")))
		NoError(t, os.WriteFile(filepath.Join(dir, "config.json"), []byte(config), 0o600))
		u.Tries(running(t, amd64)).Has()
	})
	t.Run("a registry that hangs only warns, unless the requester leaves it no time", func(t *testing.T) {
		images.Intercept(t, func(_ http.ResponseWriter, request *http.Request) bool {
			<-request.Context().Done()
			return true
		})
		u.Tries(running(t, amd64)).Has(notAsked).Says("did not answer in time")
		output, err := u.Kubectl(running(t, amd64), "create", "--dry-run=server", "--request-timeout=3s", "-f", "-")
		Equal(t, "denied: "+output, true, err != nil)
		Contains(t, output, "[preflight.unverified]")
	})
	t.Run("an answer past the limit is not read", func(t *testing.T) {
		image := images.Push("acme/huge:1", "amd64")
		images.Intercept(t, func(w http.ResponseWriter, request *http.Request) bool {
			isManifest := strings.Contains(request.URL.Path, "/manifests/")
			if isManifest {
				_, _ = w.Write(make([]byte, 5<<20))
			}
			return isManifest
		})
		u.Tries(running(t, image)).Has(notAsked).Says("limit of 4 MiB")
	})
	t.Run("many images hide none", func(t *testing.T) {
		workflow := running(t, both)
		for i := range 70 {
			NoError(t, crane.Tag(both, fmt.Sprint(i), crane.WithContext(context.Background())))
			Edit(t, workflow, fmt.Sprintf("$pod.initContainers[%d]: {name: c%[1]d, image: '%s/acme/train:%[1]d'}", i, images.Host))
		}
		answer := u.Tries(workflow).Says("more than 64 images")
		Equal(t, "denied", true, answer.Err != nil)
	})
}
