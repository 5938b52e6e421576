package testkit

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"sigs.k8s.io/yaml"
)

// Root returns a path in the checkout.
func Root(parts ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(file), "..", ".."}, parts...)...)
}

// HasUpstream reports whether other projects' data lies beside the checkout.
func HasUpstream() bool {
	_, err := os.Stat(Root("..", "shared", "upstream"))
	return err == nil
}

// Upstream returns the files of other projects' data that match a pattern. It
// skips the test, and says so, where that data is not beside the checkout.
func Upstream(t testing.TB, pattern string) []string {
	t.Helper()
	if !HasUpstream() {
		t.Skip("skipped: ../shared/upstream is not beside the checkout")
	}
	files, _ := filepath.Glob(Root("..", "shared", "upstream", pattern))
	if len(files) == 0 {
		t.Fatalf("no upstream file matches %s", pattern)
	}
	return files
}

// File returns a file's text.
func File(t T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	NoError(t, err)
	return string(data)
}

// Write writes a value as YAML, or a string as it is, to a new file and returns its name.
func Write(t testing.TB, value any) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "input.yaml")
	NoError(t, os.WriteFile(name, []byte(YAML(t, value)), 0o600))
	return name
}

// YAML encodes a value. A string is taken to be YAML already.
func YAML(t T, value any) string {
	t.Helper()
	if text, ok := value.(string); ok {
		return text
	}
	data, err := yaml.Marshal(value)
	NoError(t, err)
	return string(data)
}
