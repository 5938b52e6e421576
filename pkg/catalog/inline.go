package catalog

import (
	"encoding/json"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// bobrapet refuses an instance whose with or mapping is large. Its operator can
// be given another limit, which Gantry cannot see, so this only warns.

const defaultMaxInlineBytes = 4096

func (i *Instance) checkInlineSize() []finding.Finding {
	var found []finding.Finding
	for _, name := range []string{"with", "mapping"} {
		encoded, _ := json.Marshal(i.spec[name]) // it was decoded from JSON
		if len(encoded) <= defaultMaxInlineBytes {
			continue
		}
		f := finding.New(finding.InstanceConfig, specPath.Child(name),
			"is %d bytes as JSON, and bobrapet refuses more than %d unless its engram.default-max-inline-size is raised; move large values behind a $bubuConfigMapRef",
			len(encoded), defaultMaxInlineBytes)
		f = f.AsUnknown()
		found = append(found, f)
	}
	return found
}
