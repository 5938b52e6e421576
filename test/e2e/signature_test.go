package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
	"github.com/gantry-admission/gantry/test/internal/signing"
)

const unsigned = "image.signature $trainer.image"

func running(t T, image string) map[string]any {
	return Workflow(t, harness.On("aws"), "$trainer.image: "+image)
}

func signedBy(key signing.Key, prefixes ...string) string {
	return fmt.Sprintf("images: {signatures: [{images: [%s], publicKeys: [%q]}]}\n", strings.Join(prefixes, ", "), key.Public)
}

func TestSignaturesByKey(t *testing.T) {
	u, ours, theirs := env.User(t), signing.NewKey(t), signing.NewKey(t)
	modern, plain := signing.NewRegistry(t), signing.NewRegistry(t, registry.WithReferrersSupport(false))
	env.SetPolicy(t, signedBy(ours, modern.Host+"/acme", plain.Host+"/acme"))
	for name, c := range map[string]struct {
		registry *signing.Registry
		format   signing.Format
	}{
		"a bundle":                       {registry: modern, format: signing.Bundle},
		"a bundle with no referrers API": {registry: plain, format: signing.Bundle},
		"the older format":               {registry: modern, format: signing.Older},
		"the older format as a referrer": {registry: modern, format: signing.OlderAsReferrer},
	} {
		t.Run(name, func(t *testing.T) {
			image := c.registry.Push("acme/train:1", "amd64", "arm64")
			tagged := c.registry.Host + "/acme/train:1"
			u.Tries(running(t, image)).Has(unsigned).Says("has no signature")
			theirs.Sign(image, c.format)
			u.Tries(running(t, image)).Has(unsigned).Says("no valid signature by a signer that the policy names")
			ours.Sign(image, c.format)
			u.Tries(running(t, image)).Has()
			u.Tries(running(t, tagged)).Has(unsigned+" (advisory)").Says("the tag can move", image[strings.Index(image, "@"):])

			before := c.registry.Requests.Load()
			u.Tries(running(t, image)).Has()
			Equal(t, "calls for a digest that is known", before, c.registry.Requests.Load())

			c.registry.Push("acme/train:1", "amd64")
			u.Tries(running(t, tagged)).Has(unsigned)
		})
	}

	t.Run("an attestation is no signature", func(t *testing.T) {
		image := modern.Push("acme/scanned:1", "amd64")
		ours.Attest(image)
		u.Tries(running(t, image)).Has(unsigned)
	})
	t.Run("a signature of another image does not count", func(t *testing.T) {
		signed, other := plain.Push("acme/copy:1", "amd64"), plain.Push("acme/copy:2", "amd64")
		for format, suffix := range map[signing.Format]string{signing.Older: ".sig", signing.Bundle: ""} {
			ours.Sign(signed, format)
			tagOf := strings.NewReplacer("@sha256:", ":sha256-").Replace
			NoError(t, crane.Copy(tagOf(signed)+suffix, tagOf(other)+suffix))
		}
		u.Tries(running(t, other)).Has(unsigned)
	})
	t.Run("every kind and every override needs one", func(t *testing.T) {
		image := modern.Push("acme/bare:1", "amd64")
		u.Tries(Template(t, "spec.image: "+image)).Has("image.signature spec.image")
		u.Tries(Runtime(t, "spec.template.spec.replicatedJobs[0].template.spec.template.spec.containers[0].image: "+image)).Says("[image.signature]")
		u.Tries(WorkloadRun(t, runOn("aws"), "spec.image: "+image)).Has("image.signature spec.image")
		u.Tries(Certification(t, runOn("aws"), "spec.image: "+image)).Has("image.signature spec.image")
		u.As(harness.Flux).Tries(Workflow(t, harness.On("aws"), "spec.overrides: [{when: {platform: {equals: gcp}}, "+Trainer("{image: "+image+"}")+"}]")).
			Has("image.signature spec.overrides[0].jobTemplate.spec.workload.trainJob.trainer.image")
	})
	t.Run("a registry that is down is no pass", func(t *testing.T) {
		image := modern.Push("acme/late:1", "amd64")
		ours.Sign(image, signing.Bundle)
		modern.Intercept(t, func(w http.ResponseWriter, _ *http.Request) bool {
			http.Error(w, "token=hunter2", http.StatusNotImplemented)
			return true
		})
		answer := u.Tries(running(t, image)).Has("preflight.unverified $trainer.image").Says("image.signature", "answered 501")
		Equal(t, "the server's words are shown", false, strings.Contains(answer.String(), "hunter2"))
	})
}

func TestKeylessSignatures(t *testing.T) {
	u, images, ours, theirs := env.User(t), signing.NewRegistry(t), signing.NewSigstore(t), signing.NewSigstore(t)
	signers := fmt.Sprintf(`signatures: [{images: [%s], keyless: {issuer: %q, subjectRegExp: '^release@acme\.example$'}}]`, images.Host, signing.Issuer)
	NoError(t, os.WriteFile(filepath.Join(env.Dir, "trusted_root.json"), []byte(File(t, ours.TrustedRoot)), 0o600))
	env.SetPolicy(t, "images: {trustedRoot: trusted_root.json, "+signers+"}")
	for _, format := range []signing.Format{signing.Bundle, signing.Older} {
		image := images.Push("acme/train:1", "amd64")
		ours.Sign(image, "intern@acme.example", format)
		theirs.Sign(image, "release@acme.example", format)
		u.Tries(running(t, image)).Has(unsigned).Says("no valid signature")
		ours.Sign(image, "release@acme.example", format)
		u.Tries(running(t, image)).Has()

		stdout, stderr, code := u.Gantry(running(t, image), "check", "--dry-run", "--ask-registries", "--strict", "-")
		Equal(t, "check with the cluster's policy and root: "+stdout+stderr, 0, code)
		stdout, stderr, code = u.Gantry(running(t, image), "check", "--ask-registries", "--policy", Write(t, policyHeader+"images: {"+signers+"}"), "-")
		Equal(t, "check with no root", 1, code)
		Contains(t, stdout+stderr, "can verify no signature", "the policy has no images.trustedRoot")
	}
}
