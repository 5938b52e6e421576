package admission

import (
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
)

func FuzzReview(f *testing.F) {
	stored := Object(f, File(f, "testdata/record-format-1.yaml"))
	f.Add(reviewOf(adaptive(f), nil))
	f.Add(reviewOf(adaptive(f), stored))
	f.Add(reviewOf(Template(f), Template(f, "spec.version: 1.0.0")))
	hooks := serve(f, "aws")
	f.Fuzz(func(t *testing.T, body []byte) {
		for path, hook := range hooks {
			if recorder, response := post(hook, body); response == nil {
				t.Fatalf("%s answered %s", path, recorder.Body)
			}
		}
	})
}

// Anyone who may edit a Workflow may write its record.
func FuzzRecord(f *testing.F) {
	const annotation = "metadata.annotations[" + reapply.AnnotationRecord + "]"
	stored := Object(f, File(f, "testdata/record-format-1.yaml"))
	f.Add(Get(stored, annotation).(string))
	f.Add(`{"version":1,"mode":"inline","changed":["/","/dependencies/0/~1","/jobTemplate/spec"],"origins":[{"path":"spec","from":"["}],"spec":"x"}`)
	hooks := serve(f, "aws")
	applied, faulty := adaptive(f), adaptive(f, "$trainer.numNodes: ~")
	Set(applied, "metadata.annotations[kubectl.kubernetes.io/last-applied-configuration]", string(encode(applied)))
	f.Fuzz(func(t *testing.T, record string) {
		for _, object := range []map[string]any{stored, applied, faulty} {
			Set(object, annotation, record)
		}
		for _, review := range [][]byte{reviewOf(stored, nil), reviewOf(applied, stored)} {
			if recorder, response := post(hooks["/mutate-workflow"], review); response == nil {
				t.Fatalf("the mutator answered %s", recorder.Body)
			}
		}
		if recorder, response := post(hooks["/validate-workflow"], reviewOf(faulty, nil)); response == nil || response.Allowed {
			t.Fatalf("with this record a Workflow without numNodes got %s", recorder.Body)
		}
		if read, _ := reapply.Read(stored); read != nil {
			Set(stored, annotation, read.String())
			again, err := reapply.Read(stored)
			NoError(t, err)
			Equal(t, "the record, written and read again", read.String(), again.String())
		}
	})
}
