package workflow_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/offline"
)

var appliers = map[string]func(*apiServer, map[string]any){
	"client-side": (*apiServer).applyClientSide,
	"server-side": func(s *apiServer, manifest map[string]any) { s.applyServerSide("kubectl", manifest) },
	"replace": func(s *apiServer, manifest map[string]any) {
		if s.stored == nil {
			s.create(manifest)
		} else {
			s.replace(manifest)
		}
	},
}

func TestHistoryDoesNotMatter(t *testing.T) {
	Seeded(t, 70)
	e := offline.Engine(t, offline.OnAWS(t), "")
	for name, apply := range appliers {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			server := &apiServer{t: t, engine: e}
			var manifest map[string]any
			for step := range rapid.IntRange(2, 5).Draw(t, "applies") {
				if step > 0 && rapid.Bool().Draw(t, "a label is patched in") {
					server.patch("patcher", fmt.Appendf(nil, `{"metadata": {"labels": {"step": "s%d"}}}`, step))
				}
				manifest = DrawManifest(t, false)
				apply(server, manifest)
			}

			fresh := &apiServer{t: t, engine: e}
			apply(fresh, manifest)
			Equal(t, "the spec", fresh.stored["spec"], server.stored["spec"])
			Equal(t, "the render annotations", Stamps(fresh.stored), Stamps(server.stored))

			before := server.stored
			apply(server, manifest)
			Equal(t, "the spec after the same apply", before["spec"], server.stored["spec"])
			Equal(t, "the annotations after the same apply", Get(before, "metadata.annotations"), Get(server.stored, "metadata.annotations"))
		}))
	}
}
