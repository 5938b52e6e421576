package operations

import (
	"archive/tar"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func TestTheImageServesFromItsEntryPointAsItsUser(t *testing.T) {
	loopback := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer loopback.Close()

	// The other CPU gets an empty program, since compiling the server for it would take minutes and could not be run.
	work, otherCPU := t.TempDir(), map[string]string{"amd64": "arm64", "arm64": "amd64"}[runtime.GOARCH]
	own, other, source := filepath.Join(work, "own"), filepath.Join(work, "other"), filepath.Join(work, "main.go")
	NoError(t, os.WriteFile(source, []byte("package main\nfunc main() {}\n"), 0o600))
	goCommand(t, Root(), []string{"CGO_ENABLED=0"}, "build", "-ldflags=-s -w", "-o", own, "./cmd/webhook")
	goCommand(t, Root(), []string{"CGO_ENABLED=0", "GOARCH=" + otherCPU}, "build", "-o", other, source)
	pushed := goCommand(t, Root(), nil, "run", "./hack/image", strings.TrimPrefix(loopback.URL, "http://")+"/gantry:test", own, other)

	_, err := crane.Pull(pushed, crane.WithPlatform(&v1.Platform{OS: "linux", Architecture: otherCPU}))
	NoError(t, err)
	image, err := crane.Pull(pushed, crane.WithPlatform(&v1.Platform{OS: "linux", Architecture: runtime.GOARCH}))
	NoError(t, err)
	root := unpack(t, image)
	Equal(t, "it has CA roots", true, x509.NewCertPool().AppendCertsFromPEM([]byte(File(t, filepath.Join(root, "etc/ssl/certs/ca-certificates.crt")))))

	file, err := image.ConfigFile()
	NoError(t, err)
	user, _, _ := strings.Cut(file.Config.User, ":")
	id, err := strconv.Atoi(user)
	NoError(t, err)
	command := &exec.Cmd{Path: file.Config.Entrypoint[0], Args: file.Config.Entrypoint, Dir: "/", Env: []string{}, SysProcAttr: confined(root, id)}
	p := env.LaunchCommand(t, command, service(env), "--cert-source=self-signed").Ready(t)
	if os.Getuid() == 0 {
		Contains(t, File(t, "/proc/"+strconv.Itoa(p.Pid)+"/status"), "Uid:\t65532")
	}
	NoError(t, env.WaitEnforcing(t.Context()))
	env.User(t).Tries(Workflow(t, harness.On("aws"), "$trainer.numNodes: ~")).Has("workflow.resolved $trainer.numNodes")
}

// confined takes a user namespace for one who cannot change user.
func confined(root string, id int) *syscall.SysProcAttr {
	if os.Getuid() == 0 {
		return &syscall.SysProcAttr{Chroot: root, Credential: &syscall.Credential{Uid: uint32(id), Gid: uint32(id)}}
	}
	return &syscall.SysProcAttr{
		Chroot: root, Cloneflags: syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getgid(), Size: 1}},
	}
}

func unpack(t *testing.T, image v1.Image) (root string) {
	root = t.TempDir()
	NoError(t, os.Chmod(root, 0o755))
	layers := mutate.Extract(image)
	defer func() { _ = layers.Close() }()
	archive := tar.NewReader(layers)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return root
		}
		NoError(t, err)
		if path := filepath.Join(root, header.Name); header.Typeflag == tar.TypeReg {
			data, err := io.ReadAll(archive)
			NoError(t, errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, header.FileInfo().Mode())))
		}
	}
}
