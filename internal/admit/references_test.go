package admit_test

import (
	"fmt"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/fake"
	"github.com/gantry-admission/gantry/internal/workload"
)

func TestWhatAPodNames(t *testing.T) {
	const (
		settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {rate: '1'}}"
		claim    = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: fast}, status: {phase: %s}}"
		mounts   = "spec.volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"
		atClaim  = "not now: preflight.reference pod.spec.volumes[0].persistentVolumeClaim.claimName"
	)
	reads := func(reference string) string {
		return "spec.containers[0].env: [{name: A, valueFrom: {" + reference + "}}]"
	}
	for name, c := range map[string]struct {
		given     []string
		edit      string
		generated []workload.Name
		want      []string
	}{
		"a key that exists": {given: []string{settings}, edit: reads("configMapKeyRef: {name: settings, key: rate}")},
		"a key that is missing": {
			given: []string{settings}, edit: reads("configMapKeyRef: {name: settings, key: rat}"),
			want: []string{"not now: preflight.reference pod.spec.containers[0].env[0].valueFrom.configMapKeyRef"},
		},
		"an optional ConfigMap":             {edit: reads("configMapKeyRef: {name: settings, key: rate, optional: true}")},
		"a Secret that Gantry may not read": {edit: reads("secretKeyRef: {name: token, key: value}"), want: []string{"not checked: Secret/token"}},
		"a bound claim":                     {given: []string{fmt.Sprintf(claim, "Bound")}, edit: mounts},
		"a missing claim":                   {edit: mounts, want: []string{atClaim}},
		"a claim whose class is missing":    {given: []string{fmt.Sprintf(claim, "Pending")}, edit: mounts, want: []string{atClaim}},
		"a claim that a controller makes":   {edit: mounts, generated: []workload.Name{{Kind: "PersistentVolumeClaim", Name: "data"}}},
	} {
		t.Run(name, func(t *testing.T) {
			api, w := fake.NewAPI(t, c.given...), fake.Workload(t, c.edit)
			api.ReadErrors = map[string]error{"Secret": forbidden("no right")}
			w.Generated = c.generated
			Equal(t, "findings", c.want, Outcomes(check(t, api, w).Findings))
		})
	}
}
