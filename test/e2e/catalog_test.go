package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func TestAnInstanceFindsATemplateMadeAMomentAgo(t *testing.T) {
	u := env.User(t)
	for i := range 10 {
		name := fmt.Sprint("quick-", i)
		u.Creates(Template(t, "metadata.name: "+name)).Has()
		u.Tries(Engram(t, "spec.templateRef.name: "+name)).Has()
		u.Patches(Template(t, "metadata.name: "+name), "spec: {version: 1.3.0}").Has()
		u.Tries(Engram(t, "spec.templateRef: {version: 1.3.0, name: "+name+"}")).Has()
	}
	u.Tries(Engram(t, "spec.templateRef.name: quikc-1")).Has("instance.template spec.templateRef.name").Says(`did you mean "quick-1"?`)
	u.Tries(Engram(t, "spec.templateRef.name: ../nodes")).Has("instance.template spec.templateRef.name")
}

func TestFollowingTheMessagesFinishesAnUpgrade(t *testing.T) {
	u := env.User(t)
	closed := func(key string) string {
		return "spec.configSchema: {additionalProperties: false, properties: {" + key + ": {required: true}}}"
	}
	template := Template(t, "metadata.name: renamed", closed("old"))
	engram := Engram(t, "spec.templateRef: {name: renamed, version: 1.2.0}", "spec.with: {old: a}")
	u.Applies(template).Has()
	u.Applies(engram).Has()

	// No instance can fit both schemas, so neither order works without the version.
	Edit(t, template, closed("new"), "spec.version: 1.3.0")
	u.Applies(Edit(t, u.Own(engram).Object, "spec.with: {new: a}")).Has("instance.config spec.with.new", "instance.config spec.with.old")
	u.Applies(template).Has("catalog.breaks-instances spec").Says(u.Namespace+"/nightly", "spec.version to 2.0.0")
	u.Applies(Edit(t, template, "spec.version: 2.0.0")).Has("catalog.breaks-instances spec (advisory)")

	u.Patches(engram, "metadata: {labels: {a: b}}").Has()
	u.Applies(Edit(t, engram, "spec.with: {new: a}")).Has("instance.template spec.templateRef.version (advisory)")
	u.Applies(Edit(t, engram, "spec.templateRef.version: 2.0.0")).Has()
}

func TestATemplateInUseCannotBeDeleted(t *testing.T) {
	u := env.User(t)
	template := Template(t, "kind: ImpulseTemplate", "metadata.name: used", "spec.supportedModes: [deployment]")
	impulse := Engram(t, "kind: Impulse", "spec.templateRef.name: used", "spec.storyRef.name: s", "metadata.finalizers: [example.com/f]")
	u.Creates(template).Has()
	u.Creates(impulse).Has()
	u.Deletes(template).Has("catalog.in-use metadata.name").Says(u.Namespace + "/nightly")
	u.Deletes(impulse).Has()
	u.Deletes(template).Has()
	u.Patches(impulse, "metadata: {finalizers: null}").Has()
}

func TestTemplateStatus(t *testing.T) {
	u := env.User(t)
	template := Template(t, "metadata.name: counted")
	waitFor := func(want string) *harness.Answer {
		t.Helper()
		var stored *harness.Answer
		harness.Eventually(t, "the status is "+want, func() bool {
			stored = u.Reads(template)
			return want == fmt.Sprintln(Get(stored.Object, "status.validationStatus"), Get(stored.Object, "status.conditions[0].status"),
				Get(stored.Object, "status.observedGeneration"), Get(stored.Object, "status.usageCount"))
		})
		return stored
	}
	u.Creates(template).Has()
	waitFor("valid True 1 0\n")
	engram := Engram(t, "spec.templateRef.name: counted")
	u.Creates(engram).Has()
	version := Get(waitFor("valid True 1 1\n").Object, "metadata.resourceVersion")

	reconciles := harness.Metric(t, "controller_runtime_reconcile_total", "engramtemplate-status")
	u.Patches(engram, "spec: {mode: job}").Has()
	harness.Eventually(t, "it is reconciled", func() bool {
		return harness.Metric(t, "controller_runtime_reconcile_total", "engramtemplate-status") > reconciles
	})
	Equal(t, "the version after a reconcile that changes nothing", version, Get(u.Reads(template).Object, "metadata.resourceVersion"))

	env.SetPolicy(t, "rules: {image.digest: deny}")
	Contains(t, fmt.Sprint(Get(waitFor("invalid False 1 1\n").Object, "status.validationErrors")), "[image.digest]")
	u.Deletes(engram).Has()
	stored := waitFor("invalid False 1 0\n").Object

	// bobrapet's controller finds every template valid whose schemas are JSON.
	NoError(t, u.Status().Update(t.Context(), u.Own(Edit(t, stored, "status.validationStatus: valid"))))
	waitFor("invalid False 1 0\n")
}

func TestADenialIsLoggedWithoutTheObject(t *testing.T) {
	u := env.User(t)
	u.Creates(Template(t, "metadata.name: logged", "spec.configSchema.properties.a.type: integer")).Has()
	u.Tries(Engram(t, "spec.templateRef.name: logged", "spec.with.a: hunter2")).Has("instance.config spec.with.a")
	Contains(t, env.Log.String(), `"namespace"="`+u.Namespace+`" "name"="nightly"`, `"rules"=["instance.config"]`)
	Equal(t, "the log shows the value", false, strings.Contains(env.Log.String(), "hunter2"))
}
