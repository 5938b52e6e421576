package e2e

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

type helm struct {
	program string
	flags   []string
	// force replaces objects. It is "" where Helm applies server-side, and needs no way out.
	force string
}

var (
	helm3           = helm{program: "helm3", force: "--force"}
	helm4ClientSide = helm{program: "helm", flags: []string{"--server-side=false"}, force: "--force-replace"}
	helm4ServerSide = helm{program: "helm", flags: []string{"--server-side=true", "--force-conflicts"}}

	helms = map[string]helm{"Helm 3": helm3, "Helm 4 client-side": helm4ClientSide, "Helm 4 server-side": helm4ServerSide}
)

func (h helm) upgrade(u *harness.User, manifest map[string]any, flags ...string) (string, error) {
	return u.HelmUpgrade(h.program, manifest, slices.Concat(h.flags, flags)...)
}

func (h helm) mustUpgrade(t T, u *harness.User, manifest map[string]any, flags ...string) string {
	t.Helper()
	output, err := h.upgrade(u, manifest, flags...)
	NoError(t, err)
	return output
}

// In annotate every upgrade must work. In inline one may be refused, and then the way out must work.
func TestHistoryDoesNotMatterUnderHelm(t *testing.T) {
	Seeded(t, 6)
	for name, h := range helms {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			u, elsewhere := env.User(t), env.User(t)
			inline := rapid.Bool().Draw(t, "inline")
			draw := func() map[string]any {
				if inline {
					return Edit(t, DrawManifest(t, false), mode+": inline")
				}
				return DrawManifest(t, true)
			}
			h.mustUpgrade(t, u, draw())
			for range 2 {
				manifest := draw()
				var flags []string
				if h.force != "" && strings.Contains(YAML(t, manifest), ": null") {
					flags = []string{h.force} // a merge patch cannot carry a null in a list
				}
				output, err := h.upgrade(u, manifest, flags...)
				if inline && h.force != "" && strings.Contains(output, "[workflow.frozen]") {
					Contains(t, output, h.force)
					_, err = h.upgrade(u, manifest, h.force)
				}
				NoError(t, err)

				fresh := elsewhere.Tries(Edit(t, manifest, "metadata.annotations[meta.helm.sh/release-name]: demo")).OK().Object
				stored := u.Reads(manifest).OK().Object
				Equal(t, "the spec", fresh["spec"], stored["spec"])
				Equal(t, "the render annotations", Stamps(fresh), Stamps(stored))
			}
		}))
	}
}

func TestHelmAndTerraformGetAnnotate(t *testing.T) {
	for name, h := range helms {
		t.Run(name, func(t *testing.T) {
			u := env.User(t)
			output := h.mustUpgrade(t, u, adaptive(t))
			Equal(t, "it is warned: "+output, false, strings.Contains(output, "[workflow."))
			subset(t, "", adaptive(t), u.Reads(adaptive(t)).Is(platform, "aws").Object)
		})
	}

	u := env.User(t)
	asTerraform := []string{"apply", "--server-side", "--field-manager=Terraform", "-f", "-"}
	u.MustKubectl(adaptive(t), asTerraform...)
	subset(t, "Terraform", adaptive(t), u.Reads(adaptive(t)).Is(platform, "aws").Object)
	Contains(t, u.MustKubectl(adaptive(t, "metadata.name: asks", mode+": inline"), asTerraform...), "Terraform fails on a field that is gone")
}

func TestHelmIsWarnedThatItsUpgradesLoseNulls(t *testing.T) {
	u := env.User(t)
	w := adaptive(t, "spec.overrides[2]: {when: {platform: {equals: gcp}}, "+Trainer("{args: null}")+"}")
	Contains(t, helm3.mustUpgrade(t, u, w), "lose their nulls")
	Contains(t, helm3.mustUpgrade(t, u, Edit(t, w, "spec.overrides[1].orchestration.iterations: 2")), "lose their nulls")
}

func TestAWorkflowThatHelmStoredInlineIsNeverStoredWrongInSilence(t *testing.T) {
	stored := func(edits ...string) map[string]any {
		return Edit(t, Workflow(t, harness.On("aws"), mode+": inline", "spec.overrides: [{when: {platform: {equals: aws}}, orchestration: {iterations: 3}}]"), edits...)
	}
	for name, c := range map[string]struct {
		next       map[string]any
		refused    bool
		iterations string
	}{
		"an override is edited":             {next: stored("spec.overrides[0].orchestration.iterations: 4"), refused: true, iterations: "4"},
		"the overrides are removed":         {next: stored("spec.overrides: ~"), refused: true, iterations: "1"},
		"the value under one is edited":     {next: stored("spec.orchestration.iterations: 2"), refused: true, iterations: "3"},
		"they are removed with a new label": {next: stored("spec.overrides: ~", "metadata.labels.chart: b"), iterations: "1"},
	} {
		t.Run(name, func(t *testing.T) {
			u := env.User(t)
			Contains(t, helm3.mustUpgrade(t, u, stored()), "can only change this Workflow with --force")
			output, err := helm3.upgrade(u, c.next)
			Equal(t, "it is refused", c.refused, err != nil)
			Contains(t, output, "upgrade with --force", "[workflow.frozen]")
			u.Reads(c.next).Is("spec.orchestration.iterations", "3")

			helm3.mustUpgrade(t, u, c.next, helm3.force)
			u.Reads(c.next).Is("spec.orchestration.iterations", c.iterations)
		})
	}

	t.Run("deleting it makes the next upgrade annotate", func(t *testing.T) {
		u := env.User(t)
		helm3.mustUpgrade(t, u, stored())
		u.Deletes(stored()).OK()
		helm3.mustUpgrade(t, u, stored(mode+": ~"))
		u.Reads(stored()).Is("spec.orchestration.iterations", "1").Is("spec.overrides[0].orchestration.iterations", "3")
	})

	t.Run("Helm 4 can take it over server-side", func(t *testing.T) {
		u := env.User(t)
		helm3.mustUpgrade(t, u, stored())
		helm4ServerSide.mustUpgrade(t, u, stored("spec.overrides[0].orchestration.iterations: 4"))
		u.Reads(stored()).Is("spec.orchestration.iterations", "4")
	})
}
