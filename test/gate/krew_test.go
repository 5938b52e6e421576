package gate

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestTheManifestForKrewHasEachArchive(t *testing.T) {
	for version, want := range map[string]string{"0.2.0": "v0.2.0", "v0.2.0": "v0.2.0", "e80c6af": "v0.0.0-ge80c6af"} {
		cmd := exec.CommandContext(t.Context(), Root("hack", "krew.sh"), version)
		cmd.Stdin = strings.NewReader(fmt.Sprintf("0123  gantry_%s_linux_amd64.tar.gz\n4567  gantry_%[1]s_darwin_arm64.tar.gz\n", version))
		output, err := cmd.Output()
		NoError(t, err)
		plugin := Object(t, string(output))
		Equal(t, "the version", want, Get(plugin, "spec.version"))
		Equal(t, "the second platform", Value(t, "{os: darwin, arch: arm64}"), Get(plugin, "spec.platforms[1].selector.matchLabels"))
		Equal(t, "its checksum", "4567", Get(plugin, "spec.platforms[1].sha256"))
		Equal(t, "its program", "gantry_"+version+"_darwin_arm64/gantry", Get(plugin, "spec.platforms[1].files[0].from"))
	}
}
