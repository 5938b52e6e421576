package signing

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	openapi "github.com/go-openapi/runtime"
	"github.com/sigstore/rekor/pkg/generated/models"
	"github.com/sigstore/rekor/pkg/types"
	_ "github.com/sigstore/rekor/pkg/types/dsse/v0.0.1"         // registers the entries of bundles
	_ "github.com/sigstore/rekor/pkg/types/hashedrekord/v0.0.1" // and those of the older format
	rekor "github.com/sigstore/rekor/pkg/util"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/gantry-admission/gantry/internal/testkit"
)

// Issuer is that of every identity.
const Issuer = "https://login.example.com"

// Sigstore is a certificate authority and a transparency log on loopback. They stand
// in for Fulcio and Rekor, with as much of their APIs as cosign needs to sign.
type Sigstore struct {
	// TrustedRoot is the file that cosign has made of the two.
	TrustedRoot string

	cosign
	url       string
	key       *ecdsa.PrivateKey
	authority *x509.Certificate
	// subject is named in the next certificate.
	subject atomic.Pointer[string]
}

// NewSigstore starts one.
func NewSigstore(t *testing.T) *Sigstore {
	s := &Sigstore{cosign: newCosign(t)}
	var err error
	s.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	testkit.NoError(t, err)
	s.authority = &x509.Certificate{
		Subject: pkix.Name{CommonName: "sigstore"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	authority, err := s.certify(s.authority, s.key.Public())
	testkit.NoError(t, err)
	logKey, err := cryptoutils.MarshalPublicKeyToPEM(s.key.Public())
	testkit.NoError(t, err)

	mux := http.NewServeMux()
	mux.Handle("POST /api/v1/signingCert", s.answering(func(request *http.Request) ([]byte, error) {
		certificate, err := s.issue(request)
		return append(certificate, authority...), err
	}))
	mux.Handle("POST /api/v1/log/entries", s.answering(s.log))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)

	s.url = server.URL
	s.TrustedRoot = filepath.Join(s.dir, "trusted_root.json")
	s.run("trusted-root", "create", "--out="+s.TrustedRoot,
		"--fulcio=url="+s.url+",certificate-chain="+testkit.Write(t, string(authority)),
		"--rekor=url="+s.url+",start-time=2020-01-01T00:00:00Z,public-key="+testkit.Write(t, string(logKey)))
	return s
}

// Sign signs an image as someone who has logged in with an address.
func (s *Sigstore) Sign(image, address string, format Format) {
	s.subject.Store(&address)
	encode := base64.RawURLEncoding.EncodeToString
	token := encode([]byte(`{"alg":"RS256"}`)) + "." + encode(fmt.Appendf(nil, `{"iss":%q,"sub":%q}`, Issuer, address)) + "." + encode([]byte("unsigned"))
	s.run("sign", "--yes", "--use-signing-config=false", "--trusted-root="+s.TrustedRoot, "--insecure-skip-verify", "--oidc-disable-ambient-providers",
		"--fulcio-url="+s.url, "--rekor-url="+s.url, "--identity-token="+token, string(format), image)
}

func (s *Sigstore) answering(answer func(*http.Request) ([]byte, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		body, err := answer(request)
		if err != nil {
			s.t.Errorf("%s: %v", request.URL.Path, err)
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusCreated)
		_, _ = w.Write(body)
	}
}

func (s *Sigstore) certify(template *x509.Certificate, key crypto.PublicKey) ([]byte, error) {
	der, err := x509.CreateCertificate(rand.Reader, template, s.authority, key, s.key)
	return cryptoutils.PEMEncode(cryptoutils.CertificatePEMType, der), err
}

func (s *Sigstore) issue(request *http.Request) ([]byte, error) {
	var asked struct{ PublicKey struct{ Content []byte } }
	decodeErr := json.NewDecoder(request.Body).Decode(&asked)
	key, keyErr := cryptoutils.UnmarshalPEMToPublicKey(asked.PublicKey.Content)
	if err := errors.Join(decodeErr, keyErr); err != nil {
		return nil, err
	}
	issuer := pkix.Extension{Id: asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 57264, 1, 1}, Value: []byte(Issuer)}
	return s.certify(&x509.Certificate{
		EmailAddresses: []string{*s.subject.Load()}, ExtraExtensions: []pkix.Extension{issuer},
		NotBefore: time.Now().Add(-time.Minute), NotAfter: time.Now().Add(10 * time.Minute),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageCodeSigning},
	}, key)
}

// log gives each entry a tree of its own, whose root is that one leaf.
func (s *Sigstore) log(request *http.Request) ([]byte, error) {
	proposed, err := models.UnmarshalProposedEntry(request.Body, openapi.JSONConsumer())
	if err != nil {
		return nil, err
	}
	entry, err := types.CreateVersionedEntry(proposed)
	if err != nil {
		return nil, err
	}
	body, bodyErr := types.CanonicalizeEntry(request.Context(), entry)
	publicKey, keyErr := x509.MarshalPKIXPublicKey(s.key.Public())
	signer, signerErr := signature.LoadSigner(s.key, crypto.SHA256)
	leaf := sha256.Sum256(append([]byte{0}, body...))
	logID := sha256.Sum256(publicKey)
	checkpoint, checkpointErr := rekor.CreateAndSignCheckpoint(request.Context(), "127.0.0.1", 1, 1, leaf[:], signer)

	logged := map[string]any{"body": body, "integratedTime": time.Now().Unix(), "logID": hex.EncodeToString(logID[:]), "logIndex": 0}
	promised, _ := json.Marshal(logged) // its keys are sorted, which makes it canonical
	promise, promiseErr := signer.SignMessage(bytes.NewReader(promised))
	logged["verification"] = map[string]any{"signedEntryTimestamp": promise, "inclusionProof": map[string]any{
		"checkpoint": string(checkpoint), "hashes": []string{}, "logIndex": 0, "rootHash": hex.EncodeToString(leaf[:]), "treeSize": 1,
	}}
	answer, _ := json.Marshal(map[string]any{hex.EncodeToString(leaf[:]): logged})
	return answer, errors.Join(bodyErr, keyErr, signerErr, checkpointErr, promiseErr)
}
