package policyfile_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/policy/policyfile"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestEachPolicyInTheManualLoadsWithoutAWarning(t *testing.T) {
	block := regexp.MustCompile("(?s)```yaml\n(apiVersion: gantry.admission/v1alpha1\nkind: Policy\n.*?)```")
	for _, page := range []string{"policy.md", "custom-rules.md", "images.md"} {
		policies := block.FindAllStringSubmatch(File(t, Root("docs", page)), -1)
		Equal(t, page+" has a policy", true, len(policies) > 0)
		for _, match := range policies {
			file := filepath.Join(t.TempDir(), page+".yaml")
			NoError(t, os.WriteFile(file, []byte(match[1]), 0o600))
			p, _, err := policyfile.Load(file, adapters.Terms())
			NoError(t, err)
			Equal(t, page+": warnings", 0, len(p.Warnings))
		}
	}
}
