package registry

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"

	"github.com/opencontainers/go-digest"
	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	protocommon "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	protorekor "github.com/sigstore/protobuf-specs/gen/pb-go/rekor/v1"
	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/verify"
	"github.com/sigstore/sigstore/pkg/signature/payload"
)

// The media types of the layers that hold a signature.
const (
	BundleType = "application/vnd.dev.sigstore.bundle.v0.3+json"
	OlderType  = "application/vnd.dev.cosign.simplesigning.v1+json"
)

// cosignPredicate is that of a bundle which is a signature, and no attestation.
const cosignPredicate = "https://sigstore.dev/cosign/sign/v1"

// cosignSignature is one that claims to be of an image.
type cosignSignature struct {
	// byKey and byCertificate are the signature as each kind of signer verifies it. The second may be nil.
	byKey, byCertificate *bundle.Bundle
	// signed returns what must have been signed.
	signed func() verify.ArtifactPolicyOption
}

var errOtherClaim = errors.New("it does not vouch for this image")

// signatureFromBundle reads the format that cosign 3 writes.
func signatureFromBundle(text []byte, image digest.Digest) (cosignSignature, error) {
	var read bundle.Bundle
	if err := read.UnmarshalJSON(text); err != nil {
		return cosignSignature{}, err
	}
	envelope, err := read.Envelope()
	if err != nil {
		return cosignSignature{}, err
	}
	statement, err := envelope.Statement()
	if err != nil || statement.GetPredicateType() != cosignPredicate {
		return cosignSignature{}, errOtherClaim
	}
	sum, err := hex.DecodeString(image.Encoded())
	signed := func() verify.ArtifactPolicyOption { return verify.WithArtifactDigest(image.Algorithm().String(), sum) }
	return cosignSignature{byKey: withoutCertificate(read.Bundle), byCertificate: &read, signed: signed}, err
}

// signatureFromLayer reads the older format: a claim about the image, whose signature is in the layer's annotations.
func signatureFromLayer(claim []byte, annotations map[string]string, image digest.Digest) (cosignSignature, error) {
	var read payload.SimpleContainerImage
	if json.Unmarshal(claim, &read) != nil || read.Critical.Type != payload.CosignSignatureType || read.Critical.Image.DockerManifestDigest != image.String() {
		return cosignSignature{}, errOtherClaim
	}
	raw, err := base64.StdEncoding.DecodeString(annotations["dev.cosignproject.cosign/signature"])
	if err != nil {
		return cosignSignature{}, err
	}
	sum := sha256.Sum256(claim)
	converted := &protobundle.Bundle{
		MediaType: "application/vnd.dev.sigstore.bundle+json;version=0.1",
		Content: &protobundle.Bundle_MessageSignature{MessageSignature: &protocommon.MessageSignature{
			MessageDigest: &protocommon.HashOutput{Algorithm: protocommon.HashAlgorithm_SHA2_256, Digest: sum[:]}, Signature: raw,
		}},
	}
	signature := cosignSignature{
		byKey:  withoutCertificate(converted),
		signed: func() verify.ArtifactPolicyOption { return verify.WithArtifact(bytes.NewReader(claim)) },
	}
	if certificate, _ := pem.Decode([]byte(annotations["dev.sigstore.cosign/certificate"])); certificate != nil {
		converted.VerificationMaterial = &protobundle.VerificationMaterial{
			Content:                   &protobundle.VerificationMaterial_Certificate{Certificate: &protocommon.X509Certificate{RawBytes: certificate.Bytes}},
			TlogEntries:               logEntries(annotations["dev.sigstore.cosign/bundle"]),
			TimestampVerificationData: timestamps(annotations["dev.sigstore.cosign/rfc3161timestamp"]),
		}
		signature.byCertificate, _ = bundle.NewBundle(converted) // a key may vouch for it all the same
	}
	return signature, nil
}

// withoutCertificate leaves what a public key needs.
func withoutCertificate(whole *protobundle.Bundle) *bundle.Bundle {
	anyKey := &protobundle.VerificationMaterial{Content: &protobundle.VerificationMaterial_PublicKey{PublicKey: &protocommon.PublicKeyIdentifier{}}}
	return &bundle.Bundle{Bundle: &protobundle.Bundle{MediaType: whole.GetMediaType(), Content: whole.GetContent(), VerificationMaterial: anyKey}}
}

// logEntries returns none for an annotation that cannot be read.
func logEntries(annotation string) []*protorekor.TransparencyLogEntry {
	var entry struct {
		SignedEntryTimestamp []byte
		Payload              struct {
			Body                     []byte
			IntegratedTime, LogIndex int64
			LogID                    string
		}
	}
	if json.Unmarshal([]byte(annotation), &entry) != nil {
		return nil
	}
	logID, _ := hex.DecodeString(entry.Payload.LogID) // a malformed one is that of no trusted log
	return []*protorekor.TransparencyLogEntry{{
		LogIndex: entry.Payload.LogIndex, LogId: &protocommon.LogId{KeyId: logID}, IntegratedTime: entry.Payload.IntegratedTime,
		KindVersion:       &protorekor.KindVersion{Kind: "hashedrekord", Version: "0.0.1"},
		InclusionPromise:  &protorekor.InclusionPromise{SignedEntryTimestamp: entry.SignedEntryTimestamp},
		CanonicalizedBody: entry.Payload.Body,
	}}
}

func timestamps(annotation string) *protobundle.TimestampVerificationData {
	var stamp struct{ SignedRFC3161Timestamp []byte }
	if json.Unmarshal([]byte(annotation), &stamp) != nil {
		return nil
	}
	return &protobundle.TimestampVerificationData{Rfc3161Timestamps: []*protocommon.RFC3161SignedTimestamp{{SignedTimestamp: stamp.SignedRFC3161Timestamp}}}
}
