# The peer: the image, version, mode and schema rules, as Gatekeeper's engine would hold them.
package catalog

object := input.request.object

spec := object.spec

is_template if endswith(object.kind, "Template")

deny contains "image" if {
	is_template
	not regex.match(`^[a-z0-9.-]+(:[0-9]+)?(/[a-z0-9._-]+)*(:\w[\w.-]*)?(@sha256:[0-9a-f]{64})?$`, spec.image)
}

deny contains "version" if {
	is_template
	not semver.is_valid(trim_prefix(spec.version, "v"))
}

deny contains "modes" if {
	is_template
	some mode in spec.supportedModes
	not mode in {"job", "deployment", "statefulset"}
}

deny contains name if {
	is_template
	some name in ["inputSchema", "outputSchema", "configSchema"]
	[valid, _] := json.verify_schema(spec[name])
	not valid
}

deny contains "config" if {
	not is_template
	[valid, _] := json.match_schema(spec["with"], data.templates[spec.templateRef.name].spec.configSchema)
	not valid
}

review := {
	"apiVersion": "admission.k8s.io/v1",
	"kind": "AdmissionReview",
	"response": {"uid": input.request.uid, "allowed": count(deny) == 0},
}
