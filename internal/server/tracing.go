package server

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/gantry-admission/gantry/internal/telemetry"
)

// tracing joins each review to the API server's trace of the request, and Gantry's own calls to the review.
type tracing struct{ *sdktrace.TracerProvider }

// newTracing returns nil unless OpenTelemetry's variables ask for an OTLP exporter.
func newTracing(ctx context.Context) (*tracing, error) {
	endpoint := cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT"))
	wanted := os.Getenv("OTEL_TRACES_EXPORTER")
	switch {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), wanted == "none", wanted == "" && endpoint == "":
		return nil, nil
	case wanted != "" && wanted != "otlp":
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q; set it to otlp or none", wanted)
	}
	client := otlptracehttp.NewClient()
	if cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"), os.Getenv("OTEL_EXPORTER_OTLP_PROTOCOL")) == "grpc" {
		client = otlptracegrpc.NewClient()
	}
	exporter, err := otlptrace.New(ctx, client)
	if err != nil {
		return nil, fmt.Errorf("starting the exporter of traces: %w", err)
	}
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "gantry"), attribute.String("service.version", telemetry.Version())), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("reading OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	return &tracing{TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))}, nil
}

func (t *tracing) options() []otelhttp.Option {
	return []otelhttp.Option{otelhttp.WithTracerProvider(t.TracerProvider), otelhttp.WithPropagators(propagation.TraceContext{})}
}

// traceCalls leaves out those that are for no review, such as the watches.
func (t *tracing) traceCalls(config *rest.Config) *rest.Config {
	isOfReview := func(r *http.Request) bool { return trace.SpanContextFromContext(r.Context()).IsValid() }
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return otelhttp.NewTransport(next, append(t.options(), otelhttp.WithFilter(isOfReview))...)
	})
	return config
}

type tracedServer struct {
	webhook.Server
	tracing *tracing
}

func (s tracedServer) Register(path string, next http.Handler) {
	name := otelhttp.WithSpanNameFormatter(func(string, *http.Request) string { return path })
	s.Server.Register(path, otelhttp.NewHandler(next, path, append(s.tracing.options(), name)...))
}

const flushTime = 3 * time.Second

func (t *tracing) flush(log logr.Logger) {
	ctx, cancel := context.WithTimeout(context.Background(), flushTime)
	defer cancel()
	if err := t.Shutdown(ctx); err != nil {
		log.Error(err, "Could not send the last traces")
	}
}
