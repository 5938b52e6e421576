package e2e

import (
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestAPolicyThatGoesByWhoAsksPassesInSilenceOnlyIfItAdmitsTheCreator(t *testing.T) {
	const isOfKubeSystem = "request.userInfo.username.startsWith('system:serviceaccount:kube-system:')"
	for name, c := range map[string]struct {
		expression string
		want       []string
	}{
		"it admits the Job controller": {expression: isOfKubeSystem},
		"it refuses the pod all the same": {
			expression: "request.namespace == 'kube-system' || request.userInfo.username == 'root' || !has(object.spec.hostNetwork)",
			want:       []string{"preflight.unverified spec.runtimeRef (advisory)"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := env.User(t)
			u.Creates(Runtime(t, runtimePod+".hostNetwork: true")).OK()
			refusePods(t, u, `expression: "`+c.expression+`"`)
			u.Tries(TrainJob(t)).Has(c.want...)
		})
	}
}
