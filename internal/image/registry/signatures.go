package registry

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/distribution/reference"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/opencontainers/go-digest"

	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/parallel"
)

// maxSignatures bounds those of each format that are read for an image. The last ones that the registry lists count.
const maxSignatures = 32

// referrerType marks a signature of the older format that is stored as a referrer, with cosign's mode oci-1-1.
const referrerType = "application/vnd.dev.cosign.artifact.sig.v1+json"

// Verify looks among the image's referrers and under the tag of the older format, both at once.
func (c *Client) Verify(ctx context.Context, pinned reference.Canonical, signers *image.Signers) error {
	repository, err := repositoryOf(cmp.Or[reference.Named](signers.Repository, pinned))
	if err != nil {
		return err
	}
	_, err = remember(ctx, c, question{repository: repository, image: pinned.String(), about: signers.ID}, knownFor, func(puller *remote.Puller) (bool, error) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		inReferrers := search{puller: puller, repository: repository, image: pinned.Digest(), signers: signers}
		underTag := inReferrers

		var isSigned atomic.Bool
		var searches parallel.Group
		for _, find := range []func(context.Context) bool{inReferrers.findReferrer, underTag.findTag} {
			searches.Go(func() {
				if find(ctx) {
					isSigned.Store(true)
					stop()
				}
			})
		}
		searches.Wait()
		if isSigned.Load() {
			return true, nil
		}
		return false, cmp.Or[error](inReferrers.trouble, underTag.trouble, image.UnsignedError{Signatures: inReferrers.seen + underTag.seen})
	})
	return err
}

// search is for one signature of an image by some signers.
type search struct {
	puller     *remote.Puller
	repository name.Repository
	image      digest.Digest
	signers    *image.Signers

	seen int
	// trouble is the first failure that may have hidden the signature.
	trouble error
}

func (s *search) note(err error) {
	if statusOf(err) != http.StatusNotFound {
		s.trouble = cmp.Or(s.trouble, err)
	}
}

func (s *search) findTag(ctx context.Context) bool {
	return s.findIn(ctx, s.repository.Tag(strings.Replace(s.image.String(), ":", "-", 1)+".sig"))
}

func (s *search) findReferrer(ctx context.Context) bool {
	referrers, err := listedIn(remote.Referrers(s.repository.Digest(s.image.String()), remote.WithContext(ctx), remote.Reuse(s.puller)))
	s.note(err)
	return slices.ContainsFunc(latest(referrers, mayBeSignature), func(referrer v1.Descriptor) bool {
		return s.findIn(ctx, s.repository.Digest(referrer.Digest.String()))
	})
}

// mayBeSignature allows for registries that list the type of a referrer's empty configuration in place of its own.
func mayBeSignature(referrer v1.Descriptor) bool {
	predicate := cmp.Or(referrer.Annotations["dev.sigstore.bundle.predicateType"], cosignPredicate)
	return predicate == cosignPredicate && slices.Contains([]string{BundleType, referrerType, "application/vnd.oci.empty.v1+json", ""}, referrer.ArtifactType)
}

func holdsSignature(layer v1.Descriptor) bool {
	return (layer.MediaType == BundleType || layer.MediaType == OlderType) && layer.Size <= maxBodyBytes
}

func latest(all []v1.Descriptor, isWanted func(v1.Descriptor) bool) (wanted []v1.Descriptor) {
	for _, descriptor := range slices.Backward(all) {
		if isWanted(descriptor) && len(wanted) < maxSignatures {
			wanted = append(wanted, descriptor)
		}
	}
	return wanted
}

func (s *search) findIn(ctx context.Context, holder name.Reference) bool {
	fetched, err := s.puller.Get(ctx, holder)
	if err != nil {
		s.note(err)
		return false
	}
	manifest, err := v1.ParseManifest(bytes.NewReader(fetched.Manifest))
	return err == nil && slices.ContainsFunc(latest(manifest.Layers, holdsSignature), func(layer v1.Descriptor) bool { return s.isSignature(ctx, layer) })
}

func (s *search) isSignature(ctx context.Context, layer v1.Descriptor) bool {
	content, err := s.read(ctx, layer.Digest)
	if err != nil {
		s.note(err)
		return false
	}
	var signature cosignSignature
	if layer.MediaType == BundleType {
		signature, err = signatureFromBundle(content, s.image)
	} else {
		signature, err = signatureFromLayer(content, layer.Annotations, s.image)
	}
	if err != nil {
		return false
	}
	s.seen++
	isValid, err := signature.IsBy(s.signers)
	s.note(err)
	return isValid
}

// read goes by the digest alone, so that the layer's own URLs are never called.
func (s *search) read(ctx context.Context, blob v1.Hash) ([]byte, error) {
	layer, err := s.puller.Layer(ctx, s.repository.Digest(blob.String()))
	if err != nil {
		return nil, err
	}
	body, err := layer.Compressed()
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	return io.ReadAll(body)
}
