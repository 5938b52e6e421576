// Command image pushes the server's image with no container engine:
//
//	go run ./hack/image IMAGE BINARY...
//
// Each binary is a static build of cmd/webhook for one kind of Linux. It prints the image by its digest.
package main

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

var architectures = map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: image IMAGE BINARY...")
	}
	if err := push(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func push(target string, binaries []string) error {
	tag, err := name.NewTag(target)
	if err != nil {
		return err
	}
	var index v1.ImageIndex = empty.Index
	for _, binary := range binaries {
		platform, err := platformOf(binary)
		if err != nil {
			return fmt.Errorf("%s: %w", binary, err)
		}
		image, err := imageOf(binary, platform)
		if err != nil {
			return err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &platform}})
	}
	if err := remote.WriteIndex(tag, index, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return err
	}
	digest, err := index.Digest()
	fmt.Println(tag.Digest(digest.String()))
	return err
}

func platformOf(binary string) (v1.Platform, error) {
	file, err := elf.Open(binary)
	if err != nil {
		return v1.Platform{}, err
	}
	defer func() { _ = file.Close() }()
	if file.Section(".interp") != nil || architectures[file.Machine] == "" {
		return v1.Platform{}, errors.New("is not a static build for amd64 or arm64; build it with CGO_ENABLED=0")
	}
	return v1.Platform{OS: "linux", Architecture: architectures[file.Machine]}, nil
}

func imageOf(binary string, platform v1.Platform) (v1.Image, error) {
	program, err := os.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	files := tar.NewWriter(&archive)
	err = files.AddFS(fstest.MapFS{
		"webhook":                           {Data: program, Mode: 0o555},
		"etc/ssl/certs/ca-certificates.crt": {Data: roots(), Mode: 0o444},
	})
	if err := errors.Join(err, files.Close()); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}

	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err = mutate.ConfigFile(base, &v1.ConfigFile{
		OS: platform.OS, Architecture: platform.Architecture, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{"/webhook"}, User: "65532:65532",
			Labels: map[string]string{
				"org.opencontainers.image.source": "https://github.com/gantry-admission/gantry", "org.opencontainers.image.licenses": "Apache-2.0",
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

// roots are Mozilla's, and not those of the machine that builds. A file cannot hold one's constraints, so those are left out.
func roots() (all []byte) {
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			all = append(all, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return all
}
