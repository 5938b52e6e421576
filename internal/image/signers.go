package image

import (
	"cmp"
	"context"
	"crypto"
	"errors"
	"fmt"

	"github.com/distribution/reference"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// Signers are those of whom one must have signed the images below some prefixes.
type Signers struct {
	Images     []string
	PublicKeys []crypto.PublicKey
	Keyless    *Identity
	// Repository, if set, holds the signatures in place of each image's own, as with COSIGN_REPOSITORY.
	Repository reference.Named
	// TrustedRoot is the JSON of Sigstore's, which Keyless needs.
	TrustedRoot []byte
	// ID is the same for signers that accept the same signatures.
	ID string
}

// Identity is whom a signing certificate must name. It has one of the two subjects.
type Identity struct{ Issuer, Subject, SubjectRegExp string }

// UnsignedError says that none of an image's signatures is by the signers.
type UnsignedError struct{ Signatures int }

func (e UnsignedError) Error() string {
	if e.Signatures == 0 {
		return "has no signature"
	}
	return "has no valid signature by a signer that the policy names"
}

func (p Policy) signersOf(image reference.Named) (all []*Signers) {
	for _, signers := range p.Signatures {
		if isListed(image, signers.Images) {
			all = append(all, signers)
		}
	}
	return all
}

// CheckSignatures reports the images that lack a signature. With remarks it warns of each signed one that is named by a tag.
func (q *Inquiry) CheckSignatures(ctx context.Context, uses []Use, remarks bool) (found []finding.Finding) {
	needsSignature := func(image reference.Named) bool { return len(q.signersOf(image)) > 0 }
	isSkipped := q.ask(ctx, uses, needsSignature, q.verify)
	if isSkipped {
		return notAsked(finding.ImageSignature)
	}
	for _, use := range uses {
		a := q.about(use.Image)
		if a == nil || !needsSignature(a.named) || len(found) >= maxFindings {
			continue
		}
		_, isPinned := a.named.(reference.Digested)
		quoted := finding.Quote(use.Image)
		switch err := cmp.Or(a.err, a.signature); {
		case errors.Is(err, ErrAbsent):
			found = append(found, use.finding(finding.ImageSignature, quoted+" does not exist, so nothing vouches for it; check its name and its tag, or push and sign it"))
		case errors.As(err, &UnsignedError{}):
			found = append(found, use.finding(finding.ImageSignature, fmt.Sprintf("%s %v; use a signed image, or have %s signed with cosign",
				quoted, err, a.pinned.Digest())))
		case err != nil:
			found = append(found, use.unanswered(finding.ImageSignature, err))
		case remarks && !isPinned:
			message := fmt.Sprintf("%s is signed now, but a signature vouches for a digest, and the tag can move before a node pulls it; add @%s",
				quoted, a.pinned.Digest())
			found = append(found, use.finding(finding.ImageSignature, message).AsUnknown())
		}
	}
	return found
}

func (q *Inquiry) verify(ctx context.Context, a *answers) {
	if a.verified {
		return
	}
	a.verified = true
	for _, signers := range q.signersOf(a.named) {
		if a.signature == nil {
			a.signature = q.Registry.Verify(ctx, a.pinned, signers)
		}
	}
}
