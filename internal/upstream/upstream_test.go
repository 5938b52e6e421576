package upstream_test

import (
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/upstream"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

func TestTheLastRowOfHardwareHolds(t *testing.T) {
	type counts struct{ GPUs, NICs int64 }
	for nodes, want := range map[fleet.Facts]counts{
		{Platform: "aws", Architecture: "h100"}:     {GPUs: 8, NICs: 8},
		{Platform: "oci", Architecture: "l40s"}:     {GPUs: 4, NICs: 2},
		{Platform: "gcp", Architecture: "gb300"}:    {GPUs: 4, NICs: 8},
		{Platform: "nscale", Architecture: "gb300"}: {GPUs: 4, NICs: 4},
		{Platform: "aws", Architecture: "t4"}:       {GPUs: 4},
		{}:                                          {GPUs: 4},
	} {
		got := upstream.Known().HardwareOf(nodes)
		Equal(t, nodes.Platform+" "+nodes.Architecture, want, counts{GPUs: got.GPUs, NICs: got.NICs})
	}
}
