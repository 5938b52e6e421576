package cluster

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/catalog"
)

func TestCompiledTemplatesAreBoundedByTheirSize(t *testing.T) {
	compiled := newCompiledTemplates()
	text := []byte(`{"spec": {"description": "` + strings.Repeat("a", maxCompiledBytes/3) + `"}}`)
	revisions := make([]*Stored, 3)
	for i := range revisions {
		revisions[i] = &Stored{text: text}
		revisions[i].Generation = int64(i)
		_, err := compiled.add(revisions[i])
		NoError(t, err)
	}
	var found []bool
	for _, revision := range revisions {
		found = append(found, compiled.find(revision) != nil)
	}
	Equal(t, "which are kept", []bool{false, true, true}, found)
}

func TestARevisionIsForgottenWhenItGoes(t *testing.T) {
	compiled, stored := newCompiledTemplates(), &Stored{text: []byte("{}")}
	_, err := compiled.add(stored)
	NoError(t, err)
	compiled.forgetStale().OnUpdate(stored, stored)
	Equal(t, "it outlives a change of status", true, compiled.find(stored) != nil)
	compiled.forgetStale().OnDelete(stored)
	Equal(t, "the bytes that are left", int64(0), compiled.bytes)
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestATemplateTakesNoMoreMemoryThanItIsChargedFor(t *testing.T) {
	for name, c := range map[string]struct {
		count    int
		property string
	}{
		"empty subschemas": {count: 1900, property: "{}"},
		"typed ones":       {count: 1900, property: "{type: string}"},
		"repeats":          {count: 20, property: "{pattern: 'a{999}'}"},
	} {
		t.Run(name, func(t *testing.T) {
			template := Template(t)
			for i := range c.count {
				Set(template, fmt.Sprint("spec.configSchema.properties.p", i), Value(t, c.property))
			}
			text, err := json.Marshal(template)
			NoError(t, err)
			deferring := catalog.NewInstance(Engram(t, "spec.with.p0: '{{ a }}'"))
			use := func() *compiledTemplates {
				compiled := newCompiledTemplates()
				kept, err := compiled.add(&Stored{text: text})
				NoError(t, err)
				Equal(t, "findings", []string{}, Places(deferring.CheckAgainst(kept)))
				return compiled
			}
			use() // what the libraries set up once is no template's

			before := liveHeap()
			compiled := use()
			if taken := liveHeap() - before; taken > compiled.bytes {
				t.Errorf("it takes %d bytes, and is charged %d", taken, compiled.bytes)
			}
			runtime.KeepAlive(compiled)
			runtime.KeepAlive(template)
		})
	}
}
