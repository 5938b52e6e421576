package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/policy/policyfile"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// policyFlag says which policy a command judges by.
type policyFlag struct {
	cmd  *cobra.Command
	file string
	// isQuiet leaves out which policy it is.
	isQuiet bool
}

func addPolicy(cmd *cobra.Command) *policyFlag {
	f := &policyFlag{cmd: cmd}
	cmd.Flags().Var((*oneFile)(&f.file), "policy", "file of a policy or of its ConfigMap, in place of the cluster's or the default one")
	return f
}

// load takes nil for a command that reaches no cluster. One that does says on stderr which policy it uses.
func (f *policyFlag) load(live *cluster.Live) (p *policy.Policy, err error) {
	source := finding.Printable(f.file)
	if live != nil && f.file == "" {
		p, source, err = clusterPolicy(f.cmd.Context(), live)
	} else {
		p, _, err = policyfile.Load(f.file, adapters.Terms())
	}
	if err != nil {
		return nil, err
	}
	if live != nil && !f.isQuiet {
		printf(f.cmd.ErrOrStderr(), "Policy: %s\n", source)
	}
	for _, warning := range p.Warnings {
		printf(f.cmd.ErrOrStderr(), "Warning: %s\n", warning)
	}
	return p, nil
}

// clusterPolicy returns the default one where the cluster has none, or the user may not read it.
func clusterPolicy(ctx context.Context, live *cluster.Live) (_ *policy.Policy, source string, _ error) {
	namespace := installNamespace(ctx, live)
	source = "the ConfigMap " + namespace + "/" + policyfile.ConfigMapName
	configMap, err := live.Get(ctx, schema.GroupKind{Kind: "ConfigMap"}, namespace, policyfile.ConfigMapName)
	switch {
	case apierrors.IsNotFound(err):
		return policy.Default(adapters.Rules()), "the default one, since " + source + " does not exist", nil
	case apierrors.IsForbidden(err):
		return policy.Default(adapters.Rules()), "the default one, since you may not read " + source + "; name a copy of it with --policy", nil
	case err != nil:
		return nil, "", fmt.Errorf("reading %s: %w", source, err)
	}
	p, err := policyfile.FromConfigMap(manifest.Document{File: source, Value: configMap}, adapters.Terms())
	if err != nil {
		return nil, "", fmt.Errorf("%w\nthe server keeps its last good policy; mend the ConfigMap, or name a policy with --policy", err)
	}
	return p, source, nil
}

// installNamespace is that of the webhooks' Service, or the usual one where that cannot be read.
func installNamespace(ctx context.Context, live *cluster.Live) string {
	var configuration admissionregistrationv1.ValidatingWebhookConfiguration
	_ = live.Client().Get(ctx, client.ObjectKey{Name: "gantry"}, &configuration)
	for _, webhook := range configuration.Webhooks {
		if service := webhook.ClientConfig.Service; service != nil {
			return service.Namespace
		}
	}
	return "gantry-system"
}
