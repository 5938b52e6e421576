package bench

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

// memoryCap is half of what the install allows. The kernel refuses the server any more, which ends it.
const memoryCap = 256 << 20

// BenchmarkPastALimit sends what is just past each limit straight to the server.
func BenchmarkPastALimit(b *testing.B) {
	p := newRig(b).gantry(b)
	NoError(b, unix.Prlimit(p.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil))
	with := func(object map[string]any, path string, value any) map[string]any {
		Set(object, path, value)
		return object
	}
	text := func(bytes int) string { return strings.Repeat("x", bytes) }
	nested := func(levels int) any {
		return Value(b, strings.Repeat("{not: ", levels)+"{}"+strings.Repeat("}", levels))
	}
	patching := func(n int, operation string) map[string]any {
		return with(withOverrides(b, 1), "spec.overrides[0].jobTemplatePatch", listOf(b, n, operation))
	}
	condition := func(expression string) map[string]any {
		return with(withOverrides(b, 1), "spec.overrides[0].when.expression", expression)
	}
	const tenItems = "[0,1,2,3,4,5,6,7,8,9]"

	for _, past := range []struct {
		name   string
		object map[string]any
		says   string
	}{
		{"overrides", withOverrides(b, 513), "513 overrides"},
		{"dependencies", withDependencies(b, 129), "129 dependencies"},
		{"patch-operations", patching(2049, "{op: add, path: /spec/%s, value: 1}"), "2049 patch operations"},
		{"copied-bytes", patching(11, "{op: copy, from: /spec, path: /spec/%s}"), "[request.limit]"},
		{"spec-bytes", with(withOverrides(b, 1), "$trainer.args", []any{text(1 << 20)}), "bytes when resolved"},
		{"spec-depth", with(withOverrides(b, 1), "spec.dependencies[0].x", nested(62)), "65 levels of nesting"},
		{"merged-bytes", with(withOverrides(b, 512), "$trainer.args", []any{text(33 << 10)}), "bytes merged and patched"},
		{"cel-bytes", condition(fmt.Sprintf("platform != %q", text(4<<10))), "[request.limit]"},
		{"cel-cost", condition(strings.Repeat(tenItems+".all(i, ", 5) + "true" + strings.Repeat(")", 5)), "[request.limit]"},
		{"quantity", with(withOverrides(b, 1), "$pod.containers[0].resources.limits.cpu", "1e100"), "too large an exponent"},
		{"subschemas", withSubschemas(b, 2001), "2001 subschemas"},
		{"schema-bytes", with(Template(b), "spec.configSchema.title", text(256<<10)), "larger than"},
		{"schema-depth", with(Template(b), "spec.configSchema", nested(65)), "nested deeper"},
		{"schema-patterns", with(Template(b), "spec.configSchema.pattern", strings.Repeat("a{1000}", 51)), "patterns past"},
		{"review-bytes", with(Template(b), "spec.description", text(7<<20)), "past the limit of 7 MiB"},
	} {
		url, review := "https://"+p.Webhook+"/validate-catalog", reviewOf(past.object, nil)
		if past.object["kind"] == "Workflow" {
			url = "https://" + p.Webhook + "/validate-workflow"
		}
		b.Run(past.name, func(b *testing.B) {
			for b.Loop() {
				Contains(b, string(post(url, review)), `"allowed":false`, past.says)
			}
			b.ReportMetric(peakMiB(b, p.Pid), "peak-MiB")
		})
	}
}
