package registry

import (
	"crypto"
	"errors"
	"slices"
	"time"

	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/verify"
	sigstore "github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/options"

	"github.com/gantry-admission/gantry/internal/image"
)

// ErrNoRoot says that a signature has a certificate, and there is nothing to trust one by.
var ErrNoRoot = errors.New("the policy has no images.trustedRoot for keyless signatures")

// CheckTrustedRoot returns an error for a file that could verify no certificate.
func CheckTrustedRoot(text []byte) error {
	trusted, err := root.NewTrustedRootFromJSON(text)
	if err != nil || len(trusted.FulcioCertificateAuthorities()) == 0 {
		return errors.New("is not the JSON of a Sigstore trusted root with a certificate authority; make one with `cosign trusted-root create`")
	}
	return nil
}

// IsBy reports whether one of the signers has made the signature.
func (s cosignSignature) IsBy(signers *image.Signers) (bool, error) {
	switch {
	case slices.ContainsFunc(signers.PublicKeys, s.isByKey):
		return true, nil
	case signers.Keyless == nil || s.byCertificate == nil:
		return false, nil
	case signers.TrustedRoot == nil:
		return false, ErrNoRoot
	}
	return s.isByIdentity(*signers.Keyless, signers.TrustedRoot)
}

// isByKey asks for no entry in a transparency log, since the policy vouches for the key itself.
func (s cosignSignature) isByKey(key crypto.PublicKey) bool {
	// Releases of cosign differ in the hash that they use with keys other than P-256 and RSA.
	withSHA256, _ := sigstore.LoadVerifier(key, crypto.SHA256)
	withOwnHash, _ := sigstore.LoadDefaultVerifier(key, options.WithED25519ph())
	return slices.ContainsFunc([]sigstore.Verifier{withSHA256, withOwnHash}, func(algorithm sigstore.Verifier) bool {
		if algorithm == nil {
			return false
		}
		trusted := root.NewTrustedPublicKeyMaterial(func(string) (root.TimeConstrainedVerifier, error) {
			return root.NewExpiringKey(algorithm, time.Time{}, time.Time{}), nil
		})
		verifier, err := verify.NewVerifier(trusted, verify.WithNoObserverTimestamps())
		if err == nil {
			_, err = verifier.Verify(s.byKey, verify.NewPolicy(s.signed(), verify.WithKey()))
		}
		return err == nil
	})
}

// isByIdentity asks for an entry in each kind of log that the root has.
func (s cosignSignature) isByIdentity(identity image.Identity, rootText []byte) (bool, error) {
	trusted, err := root.NewTrustedRootFromJSON(rootText)
	if err != nil {
		return false, err
	}
	proofs := []verify.VerifierOption{verify.WithObserverTimestamps(1)}
	if len(trusted.RekorLogs()) > 0 {
		proofs = append(proofs, verify.WithTransparencyLog(1))
	}
	if len(trusted.CTLogs()) > 0 {
		proofs = append(proofs, verify.WithSignedCertificateTimestamps(1))
	}
	verifier, verifierErr := verify.NewVerifier(trusted, proofs...)
	signer, signerErr := verify.NewShortCertificateIdentity(identity.Issuer, "", identity.Subject, identity.SubjectRegExp)
	if err := errors.Join(verifierErr, signerErr); err != nil {
		return false, err
	}
	_, err = verifier.Verify(s.byCertificate, verify.NewPolicy(s.signed(), verify.WithCertificateIdentity(signer)))
	return err == nil, nil
}
