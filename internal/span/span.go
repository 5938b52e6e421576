// Package span marks the stages of a review in its trace. Where there is none it costs nothing.
package span

import (
	"context"

	"go.opentelemetry.io/otel/trace"
)

// Start begins a child of the context's span.
func Start(ctx context.Context, name string) (_ context.Context, end func()) {
	parent := trace.SpanFromContext(ctx)
	if !parent.IsRecording() {
		return ctx, func() {}
	}
	ctx, child := parent.TracerProvider().Tracer("gantry").Start(ctx, name)
	return ctx, func() { child.End() }
}
