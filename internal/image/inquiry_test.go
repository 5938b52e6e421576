package image_test

import (
	"context"
	"testing"

	"github.com/distribution/reference"

	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/parallel"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

type crashing struct{ image.Registry }

func (crashing) Digest(context.Context, reference.Named) (reference.Canonical, error) {
	panic("hunter2")
}

func TestAPanicOfARegistryCallReachesTheCaller(t *testing.T) {
	inquiry := &image.Inquiry{Policy: image.Policy{Registries: []string{"nvcr.io"}}, Registry: crashing{}}
	cause := parallel.Catch(func() { inquiry.CheckPulls(t.Context(), []image.Pull{{Use: image.Use{Image: "nvcr.io/nvidia/a:1"}}}) })
	Contains(t, cause.Stack, "crashing.Digest")
}
