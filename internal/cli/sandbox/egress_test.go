package sandbox

import (
	"testing"

	"github.com/gantry-admission/gantry/internal/testkit"
)

func TestOnlyLoopbackMayBeDialled(t *testing.T) {
	for target, want := range map[string]bool{
		"127.0.0.1:443": true, "[::1]:443": true, "localhost:443": true,
		"192.0.2.1:443": false, "0.0.0.0:443": false, ":443": false, "hook.example.com:443": false, "127.0.0.1": false,
	} {
		_, isLoopback := loopbackAddress(target)
		testkit.Equal(t, target, want, isLoopback)
	}
}
