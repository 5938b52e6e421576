package engine_test

import (
	"context"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/engine"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func TestFromAFindingToItsAction(t *testing.T) {
	const (
		flux        = "system:serviceaccount:flux-system:kustomize-controller"
		exception   = "exceptions: [{rules: [toy.denies], name: top, reason: it is old}]"
		failsClosed = "rules: {preflight.unverified: deny}"
	)
	latent := func(f finding.Finding) finding.Finding {
		f.Latent = true
		return f
	}
	noAnswer := finding.CouldNotCheck(field.NewPath("spec"), "no route", "the size")
	for name, c := range map[string]struct {
		found        finding.Finding
		policy, user string
		// isHurried says that the requester allowed little time, which has run out.
		isHurried bool
		want      string
	}{
		"what can never pass is denied":       {found: wrongSize("toy.denies"), want: "deny toy.denies"},
		"what may pass only warns":            {found: wrongSize("toy.denies").AsUnknown(), want: "warn toy.denies"},
		"whatever the policy says":            {found: wrongSize("toy.warns").AsUnknown(), policy: "rules: {toy.warns: deny}", want: "warn toy.warns"},
		"a policy may deny what has to wait":  {found: wrongSize("toy.warns").AsNotNow(), policy: "rules: {toy.warns: deny}", want: "deny toy.warns"},
		"an exception leaves it to the audit": {found: wrongSize("toy.denies"), policy: exception, want: "audit toy.denies"},
		"a sync is spared what it could mend": {found: wrongSize("toy.ordered"), user: flux, want: "warn toy.ordered"},

		"a latent fault denies":              {found: latent(wrongSize("toy.denies")), want: "deny toy.denies"},
		"a latent fault never just warns":    {found: latent(wrongSize("toy.warns"))},
		"a latent fault shows its exception": {found: latent(wrongSize("toy.denies")), policy: exception, want: "audit toy.denies"},

		"a call with no answer warns":              {found: noAnswer.InPlaceOf("toy.denies"), want: "warn preflight.unverified"},
		"unless the policy fails closed":           {found: noAnswer, policy: failsClosed, want: "deny preflight.unverified"},
		"or the requester has left it no time":     {found: noAnswer.InPlaceOf("toy.denies"), isHurried: true, want: "deny preflight.unverified"},
		"where its answer could have denied":       {found: noAnswer.InPlaceOf("toy.warns"), isHurried: true, want: "warn preflight.unverified"},
		"an unfinished check denies for its rule":  {found: noAnswer.AsUnfinished("toy.denies"), want: "deny preflight.unverified"},
		"but not where that rule has an exception": {found: noAnswer.AsUnfinished("toy.denies"), policy: exception, want: "warn preflight.unverified"},
		"or no image could break that rule":        {found: noAnswer.AsUnfinished(finding.ImageRegistry), policy: "rules: {image.registry: deny}", want: "warn preflight.unverified"},
		"a question that was not put is no ruling": {found: finding.NotChecked("the nodes"), policy: failsClosed},
	} {
		t.Run(name, func(t *testing.T) {
			ctx := t.Context()
			if c.isHurried {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, 0)
				defer cancel()
			}
			req := workload.Request{Object: toy(t, "{size: 1}"), User: authenticationv1.UserInfo{Username: c.user}, Hurried: c.isHurried}
			verdict, err := toyEngine(t, &toyAdapter{expansion: workload.Found(c.found)}, c.policy).Validate(ctx, req)
			NoError(t, err)
			Equal(t, "the ruling", c.want, strings.Join(rulingsOf(verdict), ", "))
		})
	}
}

func TestAWebhookSaysOnceWhatItLeftOut(t *testing.T) {
	left := workload.Found(finding.NotChecked("the quotas"), finding.NotChecked("the nodes"), finding.NotAllowed("Secret/token"))
	e := toyEngine(t, &toyAdapter{expansion: left}, "rules: {preflight.unverified: deny}")
	e.WarnsOfUnchecked = true
	verdict, err := e.Validate(t.Context(), workload.Request{Object: toy(t, "{}")})
	NoError(t, err)
	Equal(t, "the rulings", []string{"warn preflight.unverified"}, rulingsOf(verdict))
	Equal(t, "the problem", "could not check the nodes; the quotas", verdict.Rulings[0].Problem)
	Equal(t, "not checked", []string{"the quotas", "the nodes", "Secret/token"}, verdict.NotChecked)
}

func TestAFindingThatRestsOnAnOpenValueIsNotChecked(t *testing.T) {
	e := toyEngine(t, &toyAdapter{expansion: workload.Found(wrongSize("toy.denies"), wrongSize("toy.warns"))}, "")
	e.OpenValues = engine.OpenValues{Affect: func(f finding.Finding) bool { return f.Rule == "toy.denies" }, What: "the size"}
	verdict, err := e.Validate(t.Context(), workload.Request{Object: toy(t, "{}")})
	NoError(t, err)
	Equal(t, "the rulings", []string{"warn toy.warns"}, rulingsOf(verdict))
	Equal(t, "not checked", []string{"the size"}, verdict.NotChecked)
}
