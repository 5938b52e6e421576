// Package operations tests the install, and the real webhook command through
// rotations and restarts.
package operations

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// env has no Gantry running. Each test launches its own at service().
var env *harness.Env

func TestMain(m *testing.M) {
	var err error
	code := 1
	env, err = harness.Start(harness.StandIns(), "default")
	if err == nil {
		code = m.Run()
	}
	if closeErr := env.Close(); err != nil || closeErr != nil {
		panic(errors.Join(err, closeErr))
	}
	os.Exit(code)
}

func service(e *harness.Env) string { return e.Gantry.Options.WebhookAddress }

func servicePort(t T, e *harness.Env) int {
	_, digits, _ := net.SplitHostPort(service(e))
	port, err := strconv.Atoi(digits)
	NoError(t, err)
	return port
}

// served returns the certificate that a server presents, or nil.
func served(address string) *x509.Certificate {
	dialer := tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true}} // it is only looked at
	connection, err := dialer.DialContext(context.Background(), "tcp", address)
	if err != nil {
		return nil
	}
	defer func() { _ = connection.Close() }()
	return connection.(*tls.Conn).ConnectionState().PeerCertificates[0]
}

func get(address, path string) (status int, body string) {
	response, err := http.Get("http://" + address + path)
	if err != nil {
		return 0, ""
	}
	defer func() { _ = response.Body.Close() }()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

func isReady(p *harness.Process) bool {
	status, _ := get(p.Health, "/readyz")
	return status == http.StatusOK
}

const servingSecret = "{apiVersion: v1, kind: Secret, metadata: {name: gantry-serving-cert}}"

// operator works in Gantry's own namespace.
func operator(t T, e *harness.Env) *harness.User {
	u := e.User(t)
	u.Namespace = "gantry-system"
	return u
}

func goCommand(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Dir, command.Env, command.Stderr = dir, append(os.Environ(), env...), os.Stderr
	output, err := command.Output()
	NoError(t, err)
	return strings.TrimSpace(string(output))
}
