package telemetry

import (
	"context"

	"go.opentelemetry.io/otel/trace"
)

// StartSpan begins a child of the context's span.
func StartSpan(ctx context.Context, name string) (_ context.Context, end func()) {
	parent := trace.SpanFromContext(ctx)
	if !parent.IsRecording() {
		return ctx, func() {}
	}
	ctx, child := parent.TracerProvider().Tracer("gantry").Start(ctx, name)
	return ctx, func() { child.End() }
}
