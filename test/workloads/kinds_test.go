package workloads

import (
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestEachKindIsJudgedAtTheWebhookAndInCheck(t *testing.T) {
	for _, shape := range Shapes {
		t.Run(shape.Kind, func(t *testing.T) {
			u := user(t)
			nodes := Write(t, u.NodesFile())
			sound, tooLarge := onAWS(t, shape.Kind, 2), onAWS(t, shape.Kind, 2, tooMany)
			u.CheckAgrees("sound", sound, u.Tries(sound).Has(), "--nodes-file", nodes)
			denial := u.Tries(tooLarge).Says("denied the request: "+shape.Place(gpus)+": ", "asks for 16 GPUs")
			u.CheckAgrees("too large", tooLarge, denial, "--nodes-file", nodes)

			objects, _, code := u.Gantry(sound, "render", "--objects", "--dry-run", "-")
			Equal(t, "the exit code of render", 0, code)
			Contains(t, objects, "kind: Pod\n")
		})
	}
}

func TestAGangIsDeniedWhereFewerPodsOfAnotherKindAreWarnedOf(t *testing.T) {
	for _, shape := range Shapes {
		if shape.Count == "" {
			continue
		}
		t.Run(shape.Kind, func(t *testing.T) {
			answer := user(t).Tries(onAWS(t, shape.Kind, 6))
			Equal(t, "denied", shape.IsGang, answer.Err != nil)
			Equal(t, "findings", 1, len(answer.Findings()))
			Equal(t, "the field", shape.Count, answer.Findings()[0].Path)
			answer.Says(": 4 fits")
		})
	}
}

func TestRunNodesAndGPUsMeanTheSameForEveryKind(t *testing.T) {
	env.SetPolicy(t, `custom:
- {id: custom.size, expression: "run.nodes != 3 || run.gpus != 24", message: not three nodes}
- {id: custom.iterations, expression: "object.spec.orchestration.iterations < 5", message: fewer iterations}
`)
	for _, shape := range Shapes {
		if u := user(t); shape.Count != "" {
			u.Tries(onAWS(t, shape.Kind, 2)).Has()
			u.Tries(onAWS(t, shape.Kind, 3)).Says("not three nodes", "[custom.size]")
		}
	}
}

func TestDiagnoseTakesEachKind(t *testing.T) {
	env.SetPolicy(t, "rules: {fit.gpus: warn}\n")
	for _, shape := range Shapes {
		if shape.Kind == "Pod" {
			continue // which is explained by its scheduler's answer
		}
		u := user(t)
		u.Creates(onAWS(t, shape.Kind, 2, tooMany)).OK()
		stdout, stderr, _ := u.Gantry(nil, "diagnose", shape.Kind, "run")
		Contains(t, stdout+stderr, "asks for 16 GPUs")
	}
}
