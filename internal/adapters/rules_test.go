package adapters_test

import (
	"fmt"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/policy/policyfile"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func TestByDefaultOnlyTheGuardsAndTheLimitsDenyTheController(t *testing.T) {
	controller := authenticationv1.UserInfo{Username: nvcre.ControllerUser}
	denying := func(text string) (rules []finding.Rule) {
		p, _, err := policyfile.Load(Write(t, "apiVersion: gantry.admission/v1alpha1\nkind: Policy\n"+text), adapters.Terms())
		NoError(t, err)
		for _, info := range adapters.Rules() {
			if p.Action(policy.Case{Rule: info.ID, User: controller}) == finding.Deny {
				rules = append(rules, info.ID)
			}
		}
		return rules
	}
	Equal(t, "by default", "[request.limit image.reference preflight.scope catalog.rbac instance.rbac]", fmt.Sprint(denying("")))
	Equal(t, "by choice", "[request.limit image.reference image.registry preflight.pod preflight.scope catalog.rbac instance.rbac]",
		fmt.Sprint(denying("rules: {preflight.pod: deny}\nimages: {registries: [nvcr.io]}")))
}
