package policy

import (
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"regexp"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var imagesPath = field.NewPath("images")

func (r *reader) readImages(written file) {
	r.policy.images.Registries = r.prefixes(imagesPath.Child("registries"), written.Images.Registries)
	var root []byte
	if name := written.Images.TrustedRoot; name != "" {
		var err error
		root, err = r.readRoot(name)
		if err != nil {
			r.fail(imagesPath.Child("trustedRoot"), "%v", err)
		}
	}
	for i, entry := range written.Images.Signatures {
		r.policy.images.Signatures = append(r.policy.images.Signatures, r.signers(imagesPath.Child("signatures").Index(i), entry, root))
	}
}

func (r *reader) prefixes(path *field.Path, written []string) (prefixes []string) {
	for i, entry := range written {
		prefix, err := image.NormalizePrefix(entry)
		if err != nil {
			r.fail(path.Index(i), "%v", err)
		}
		prefixes = append(prefixes, prefix)
	}
	return prefixes
}

func (r *reader) signers(path *field.Path, entry fileSigners, root []byte) *image.Signers {
	signers := &image.Signers{Images: r.prefixes(path.Child("images"), entry.Images), TrustedRoot: root, ID: untyped.Digest([]any{entry, root})}
	r.require(path.Child("images"), len(entry.Images) > 0, "list the prefixes of the images that must be signed")
	r.require(path.Child("publicKeys"), len(entry.PublicKeys) > 0 || entry.Keyless != nil, "or name an identity under keyless")
	for i, text := range entry.PublicKeys {
		signers.PublicKeys = append(signers.PublicKeys, r.publicKeys(path.Child("publicKeys").Index(i), text)...)
	}
	if entry.Repository != "" {
		signers.Repository = r.repository(path.Child("repository"), entry.Repository)
	}
	if entry.Keyless != nil {
		signers.Keyless = r.identity(path.Child("keyless"), *entry.Keyless)
	}
	if entry.Keyless != nil && root == nil {
		r.warn(path.Child("keyless"), "can verify no signature, because images.trustedRoot is not set; name the file of a Sigstore trusted root there")
	}
	return signers
}

func (r *reader) repository(path *field.Path, written string) reference.Named {
	named, err := reference.ParseNormalizedNamed(written)
	if err != nil || !reference.IsNameOnly(named) {
		r.fail(path, `must be a repository such as "ghcr.io/acme/signatures", with no scheme or tag`)
	}
	return named
}

// publicKeys never quotes the text, which may be a private key.
func (r *reader) publicKeys(path *field.Path, text string) (keys []crypto.PublicKey) {
	for rest := strings.TrimSpace(text); rest != "" || keys == nil; {
		block, after := pem.Decode([]byte(rest))
		if block == nil || block.Type != "PUBLIC KEY" {
			r.fail(path, "must be the text of a public key such as cosign.pub, from -----BEGIN PUBLIC KEY----- on and with its line breaks; write it after a |")
			return nil
		}
		key, err := x509.ParsePKIXPublicKey(block.Bytes)
		if err != nil {
			r.fail(path, "is not a whole public key; copy it again")
			return nil
		}
		keys, rest = append(keys, key), strings.TrimSpace(string(after))
	}
	return keys
}

func (r *reader) identity(path *field.Path, written fileKeyless) *image.Identity {
	r.require(path.Child("issuer"), written.Issuer != "", "name the OIDC issuer of the signer, such as https://token.actions.githubusercontent.com")
	if (written.Subject == "") == (written.SubjectRegExp == "") {
		r.fail(path, "must have either subject or subjectRegExp")
	}
	if _, err := regexp.Compile(written.SubjectRegExp); err != nil {
		r.fail(path.Child("subjectRegExp"), "%v", err)
	}
	if written.SubjectRegExp != "" && !strings.HasPrefix(written.SubjectRegExp, "^") {
		r.warn(path.Child("subjectRegExp"), "matches anywhere in a subject, as cosign's does, and so may match a stranger's; start it with ^")
	}
	return (*image.Identity)(&written)
}

// warnOfIdleImageRules reports each place that switches on a rule with no list
// to judge by. Released files may do so, which keeps it from being an error.
func (r *reader) warnOfIdleImageRules() {
	p := r.policy
	isSigned := len(p.images.Signatures) > 0
	isListed := len(p.images.Registries) > 0 || slices.ContainsFunc(p.scopes, func(s scope) bool { return s.registries != nil })
	check := func(rules actions, path *field.Path) {
		warnUnless := func(hasList bool, id finding.Rule, message string) {
			if action, isSet := rules[string(id)]; isSet && action != finding.Off && !hasList {
				r.warn(path.Child(string(id)), message)
			}
		}
		warnUnless(isListed, finding.ImageRegistry, "allows every image, because images.registries is empty; list the registries there")
		warnUnless(isListed || isSigned, finding.ImagePull, "checks no image, because only listed registries are called; list them in images.registries")
		warnUnless(isSigned, finding.ImageSignature, "asks for no signature, because images.signatures is empty; name the signers there")
	}
	check(p.actions, field.NewPath("rules"))
	for i, s := range p.scopes {
		check(s.actions, field.NewPath("scopes").Index(i).Child("rules"))
	}
}
