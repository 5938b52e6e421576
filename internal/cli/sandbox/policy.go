package sandbox

import (
	"context"

	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/policy/policyfile"
)

// PublishPolicy copies the file that the server reads into the install's ConfigMap, where the commands look for it.
func (c *Cluster) PublishPolicy(ctx context.Context, file string) error {
	data, err := policyfile.ConfigMapData(file, adapters.Terms())
	if err != nil {
		return err
	}
	configMap := corev1apply.ConfigMap(policyfile.ConfigMapName, Namespace).WithData(data)
	return c.Client.Apply(ctx, configMap, fieldOwner, client.ForceOwnership)
}
