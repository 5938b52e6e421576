package policyfile

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/internal/telemetry"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const header = "apiVersion: gantry.admission/v1alpha1\nkind: Policy\n"

var terms = policy.Terms{Rules: rule.Set{{ID: finding.FitBusy, Default: finding.Warn}, {ID: finding.ImageRegistry, Default: finding.Off}}}

func TestReloadFollowsASymlinkSwapAndKeepsTheLastGoodPolicy(t *testing.T) {
	dir := t.TempDir()
	swap := func(text string) {
		NoError(t, os.Symlink(Write(t, header+text), filepath.Join(dir, "next")))
		NoError(t, os.Rename(filepath.Join(dir, "next"), filepath.Join(dir, "policy.yaml")))
	}
	swap("")
	var logged string
	f, err := Watch(t.Context(), filepath.Join(dir, "policy.yaml"), terms, nil, funcr.New(func(_, args string) { logged += args }, funcr.Options{}))
	NoError(t, err)
	for _, step := range []struct{ text, want string }{
		{text: "rules: {fit.busy: deny}", want: "deny 1"}, {text: "rules: {fit.bsy: off}", want: "deny 0"}, {text: "", want: "warn 1"},
	} {
		swap(step.text)
		f.reload()
		Equal(t, step.text, step.want, fmt.Sprint(f.Current().Configured(finding.FitBusy, nil), " ", testutil.ToFloat64(telemetry.PolicyValid)))
	}
	Contains(t, logged, "the last good policy stays", "fit.bsy")
}

func TestAPartThatDoesNothingIsLogged(t *testing.T) {
	var logged string
	log := funcr.New(func(_, args string) { logged += args }, funcr.Options{})
	_, err := Watch(t.Context(), Write(t, header+"rules: {image.registry: deny}"), terms, nil, log)
	NoError(t, err)
	Contains(t, logged, "allows every image")
}

type backupInMemory struct{ data map[string]string }

func (b *backupInMemory) Save(_ context.Context, data map[string]string) error {
	b.data = data
	return nil
}

func (b *backupInMemory) Restore(context.Context) (map[string]string, error) { return b.data, nil }

func TestAStartOnABrokenFileTakesTheBackup(t *testing.T) {
	backup, broken := &backupInMemory{}, Write(t, header+"rules: {fit.bsy: off}")
	_, err := Watch(t.Context(), broken, terms, backup, logr.Discard())
	Contains(t, fmt.Sprint(err), "fit.bsy", "no last good policy")

	f, err := Watch(t.Context(), Write(t, header+"rules: {fit.busy: deny}"), terms, backup, logr.Discard())
	NoError(t, err)
	f.save(t.Context())
	f, err = Watch(t.Context(), broken, terms, backup, logr.Discard())
	NoError(t, err)
	Equal(t, "the action, and the gauge", "deny 0", fmt.Sprint(f.Current().Configured(finding.FitBusy, nil), " ", testutil.ToFloat64(telemetry.PolicyValid)))

	NoError(t, os.WriteFile(broken, []byte(header), 0o600))
	f.reload()
	Equal(t, "once it is mended", finding.Warn, f.Current().Configured(finding.FitBusy, nil))
}
