package catalog_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/catalog"
)

func Example() {
	template := catalog.NewTemplate(map[string]any{"kind": "ImpulseTemplate", "spec": map[string]any{
		"image": "ghcr.io/acme/alerts:1.0.0", "version": "1.0.0", "supportedModes": []any{"deployment", "job"},
	}})
	fmt.Println(template.Check()[0])
	// Output: spec.supportedModes[1]: "job" cannot listen for events; use "deployment" or "statefulset" [catalog.modes]
}

func TestTemplateRules(t *testing.T) {
	const execution = "catalog.execution spec.execution."
	for edit, want := range map[string]string{
		`spec.description: fine`: "",
		`spec: ~`:                "catalog.version spec",

		`spec.image: ~`:                                   "image.reference spec.image",
		`spec.image: " "`:                                 "image.reference spec.image",
		`spec.image: Acme/Sender:1`:                       "image.reference spec.image",
		`spec.image: https://ghcr.io/a`:                   "image.reference spec.image",
		`spec.image: a@sha256:abc`:                        "image.reference spec.image",
		`spec.image: 7`:                                   "image.reference spec.image",
		`spec.image: localhost:5000/a:1`:                  "",
		"spec.image: a@sha256:" + strings.Repeat("0", 64): "",

		`spec.version: ""`:                               "catalog.version spec.version",
		`spec.version: "1.2"`:                            "catalog.version spec.version",
		`spec.version: 1.2`:                              "catalog.version spec.version",
		`spec.version: 01.2.3`:                           "catalog.version spec.version",
		`spec.version: latest`:                           "catalog.version spec.version",
		`spec.version: v1.2.3-rc.1+build`:                "",
		"spec.version: 1.0.0-" + strings.Repeat("a", 60): "catalog.version spec.version",

		`spec.supportedModes: []`:          "catalog.modes spec.supportedModes",
		`spec.supportedModes: job`:         "catalog.modes spec.supportedModes",
		`spec.supportedModes: [job, job]`:  "catalog.modes spec.supportedModes[1]",
		`spec.supportedModes: [daemonset]`: "catalog.modes spec.supportedModes[0]",
		`kind: ImpulseTemplate`:            "catalog.modes spec.supportedModes[0]",

		`spec.inputSchema: {type: 7}`:   "catalog.schema spec.inputSchema.type",
		`spec.outputSchema: {type: 7}`:  "catalog.schema spec.outputSchema.type",
		`spec.contextSchema: {type: 7}`: "catalog.schema spec.contextSchema.type",
		`spec.configSchema: true`:       "catalog.schema spec.configSchema",

		`spec.secretSchema.apiKey: {expectedKeys: []}`:                                                   "",
		`spec.secretSchema.apiKey: {mountType: file}`:                                                    "catalog.secrets spec.secretSchema.apiKey",
		`spec.secretSchema.key: {mountType: volume}`:                                                     "catalog.secrets spec.secretSchema.key.mountType",
		`spec.secretSchema.key: {mountType: both, mountPath: a}`:                                         "catalog.secrets spec.secretSchema.key.mountPath",
		`spec.secretSchema.key: {envPrefix: "A="}`:                                                       "catalog.secrets spec.secretSchema.key.envPrefix",
		`spec.secretSchema.key: {expectedKeys: [a/b]}`:                                                   "catalog.secrets spec.secretSchema.key.expectedKeys[0]",
		`spec.secretSchema: {a: {mountType: file, mountPath: /s}, b: {mountType: file, mountPath: /s/}}`: "catalog.secrets spec.secretSchema.b.mountPath",

		`spec.execution.images.pullPolicy: always`:                                                                 execution + "images.pullPolicy",
		`spec.execution.resources.recommendedCpuLimit: 1 core`:                                                     execution + "resources.recommendedCpuLimit",
		`spec.execution.resources.minCpuRequest: "1e-99999999"`:                                                    execution + "resources.minCpuRequest",
		`spec.execution.resources.minMemoryRequest: "-1"`:                                                          execution + "resources.minMemoryRequest",
		`spec.execution.resources: {recommendedMemoryRequest: 2Gi, recommendedMemoryLimit: 1Gi}`:                   execution + "resources.recommendedMemoryRequest",
		`spec.execution.timeout: 1d`:                                                                               execution + "timeout",
		`spec.execution.timeout: 30`:                                                                               execution + "timeout",
		`spec.execution.security.recommendedRunAsUser: 0`:                                                          execution + "security.recommendedRunAsUser",
		`spec.execution.job.recommendedRestartPolicy: Always`:                                                      execution + "job.recommendedRestartPolicy",
		`spec.execution.job.recommendedBackoffLimit: -1`:                                                           execution + "job.recommendedBackoffLimit",
		`spec.execution.retry.recommendedBackoff: " Linear "`:                                                      "",
		`spec.execution.retry.recommendedBackoff: random`:                                                          execution + "retry.recommendedBackoff",
		`spec.execution.retry: {recommendedBaseDelay: 1m, recommendedMaxDelay: 1s}`:                                execution + "retry.recommendedMaxDelay",
		`spec.execution.service.ports: [{port: 70000, targetPort: 80}]`:                                            execution + "service.ports[0].port",
		`spec.execution.service.ports: [{port: 80, targetPort: 80, protocol: tcp}]`:                                execution + "service.ports[0].protocol",
		`spec.execution.service.ports: [{name: a, port: 80, targetPort: 80}, {name: a, port: 81, targetPort: 81}]`: execution + "service.ports[1].name",
		`spec.execution.probes.liveness: {periodSeconds: 1}`:                                                       execution + "probes.liveness",
		`spec.execution.probes.readiness: {httpGet: {port: 0}}`:                                                    execution + "probes.readiness.httpGet.port",
		`spec.execution.probes.startup: {tcpSocket: {port: web}}`:                                                  "",
		`spec.deliveryPolicy.dedupe: {mode: key}`:                                                                  "catalog.execution spec.deliveryPolicy.dedupe.keyTemplate",
		`spec.deliveryPolicy.dedupe: {keyTemplate: a}`:                                                             "catalog.execution spec.deliveryPolicy.dedupe.keyTemplate",
		`spec.deliveryPolicy.retry: {baseDelay: -1s}`:                                                              "catalog.execution spec.deliveryPolicy.retry.baseDelay",

		`spec.execution.rbac.rules: [{apiGroups: [""], resources: [pods, pods/attach], verbs: [create, delete]}]`: "",
		`spec.execution.rbac.rules: [{verbs: ["*"]}]`:                                                             "catalog.rbac spec.execution.rbac.rules[0].verbs[0]",
		`spec.execution.rbac.rules: [{verbs: [get], resources: [a/*]}]`:                                           "catalog.rbac spec.execution.rbac.rules[0].resources[0]",
		`spec.execution.rbac.rules: [{verbs: [get, escalate]}]`:                                                   "catalog.rbac spec.execution.rbac.rules[0].verbs[1]",
		`spec.execution.rbac.rules: [{verbs: [bind]}]`:                                                            "catalog.rbac spec.execution.rbac.rules[0].verbs[0]",
		`spec.execution.rbac.rules: [{verbs: ["impersonate:user-info"]}]`:                                         "catalog.rbac spec.execution.rbac.rules[0].verbs[0]",
	} {
		Equal(t, edit, want, strings.Join(Places(catalog.NewTemplate(Template(t, edit)).Check()), ", "))
	}
}

func TestCredentialsInAnImageAreNotQuoted(t *testing.T) {
	found := catalog.NewTemplate(Template(t, "spec.image: me:hunter2@ghcr.io/acme/a:1")).Check()
	if len(found) != 1 || strings.Contains(found[0].String(), "hunter2") {
		t.Errorf("got %v", found)
	}
}
