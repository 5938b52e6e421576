FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETOS TARGETARCH VERSION=devel
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -o /out/ \
    -ldflags "-s -w -X github.com/gantry-admission/gantry/internal/version.release=$VERSION" ./cmd/...

# For config/nodes (--target nodes). The nvidia-smi that NVIDIA's runtime mounts needs a C library.
FROM gcr.io/distroless/base-debian12:nonroot AS nodes
COPY --from=build /out/gantry /
USER 65532:65532
ENTRYPOINT ["/gantry"]

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/webhook /
USER 65532:65532
ENTRYPOINT ["/webhook"]
