package sandbox

// An API server dials the address of any Service or URL that a webhook names, and on
// a laptop or a CI runner that is someone else's network. Here all such calls go
// through a proxy that connects only to loopback.

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"time"
)

const egressConfiguration = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
- name: cluster
  connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %[1]q}}}
- name: controlplane
  connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %[1]q}}}
`

// startEgress returns the proxy, and the file that tells an API server of it.
func startEgress(dir string) (_ io.Closer, file string, _ error) {
	socket := filepath.Join(dir, "egress")
	file = filepath.Join(dir, "egress.yaml")
	if err := os.WriteFile(file, fmt.Appendf(nil, egressConfiguration, socket), 0o600); err != nil {
		return nil, "", err
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, "", err
	}
	proxy := &http.Server{Handler: http.HandlerFunc(connectOnLoopback), ReadHeaderTimeout: time.Minute}
	go func() { _ = proxy.Serve(listener) }() // until it is closed
	return proxy, file, nil
}

// loopbackAddress resolves no name, since that would be a call too.
func loopbackAddress(target string) (address string, isLoopback bool) {
	host, port, _ := net.SplitHostPort(target)
	if host == "localhost" {
		host = "127.0.0.1"
	}
	ip, err := netip.ParseAddr(host)
	return net.JoinHostPort(host, port), err == nil && ip.IsLoopback()
}

func connectOnLoopback(w http.ResponseWriter, r *http.Request) {
	caller, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer func() { _ = caller.Close() }()
	// The API server shows only the status line.
	answer := func(status string) { _, _ = io.WriteString(caller, "HTTP/1.1 "+status+"\r\n\r\n") }

	address, isLoopback := loopbackAddress(r.RequestURI)
	if !isLoopback {
		answer("403 the sandbox reaches only loopback")
		return
	}
	server, err := net.Dial("tcp", address)
	if err != nil {
		answer("502 " + err.Error())
		return
	}
	answer("200 OK")
	go func() {
		_, _ = io.Copy(server, caller)
		_ = server.Close()
	}()
	_, _ = io.Copy(caller, server)
}
