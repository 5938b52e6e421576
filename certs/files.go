package certs

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// filePoll backs up the file watch, which can miss a rename or a symlink swap.
const filePoll = 2 * time.Second

// setupFiles keeps serving the old pair while the files do not match each other.
func setupFiles(mgr manager.Manager, dir string) (func(*tls.ClientHelloInfo) (*tls.Certificate, error), error) {
	watcher, err := certwatcher.New(filepath.Join(dir, corev1.TLSCertKey), filepath.Join(dir, corev1.TLSPrivateKeyKey))
	if err != nil {
		return nil, fmt.Errorf("reading the serving certificate: %w; put tls.crt and tls.key in the certificate directory, or choose another source", err)
	}
	watcher.WithWatchInterval(filePoll).RegisterCallback(recordExpiry)
	validity := &validity{get: watcher.GetCertificate, log: mgr.GetLogger().WithName("certs")}
	return watcher.GetCertificate, errors.Join(mgr.Add(watcher), mgr.AddReadyzCheck("certificate", validity.check))
}

// validity fails readiness for a certificate that the API server refuses by its dates, and logs that once.
type validity struct {
	get      func(*tls.ClientHelloInfo) (*tls.Certificate, error)
	log      logr.Logger
	reported atomic.Pointer[tls.Certificate]
}

func (v *validity) check(*http.Request) error {
	served, err := v.get(nil)
	if err != nil {
		return err
	}
	if now := time.Now(); !now.Before(served.Leaf.NotBefore) && !now.After(served.Leaf.NotAfter) {
		return nil
	}
	err = fmt.Errorf("the certificate has expired or is not valid yet: it holds from %s to %s; replace tls.crt and tls.key",
		served.Leaf.NotBefore.Format(time.RFC3339), served.Leaf.NotAfter.Format(time.RFC3339))
	if v.reported.Swap(served) != served {
		v.log.Error(err, "Not ready")
	}
	return err
}
