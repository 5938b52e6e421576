package certs

import (
	"crypto/tls"
	"fmt"
	"path/filepath"
	"time"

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
	return watcher.GetCertificate, mgr.Add(watcher)
}
