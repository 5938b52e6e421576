package sandbox

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/policy/policyfile"
)

// PublishPolicy copies the file that the server reads into the install's ConfigMap, where the commands look for it.
func (c *Cluster) PublishPolicy(ctx context.Context, file string) error {
	data, err := policyfile.ConfigMapData(file, adapters.Terms())
	if err != nil {
		return err
	}
	return c.apply(ctx, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"namespace": "gantry-system", "name": policyfile.ConfigMapName}, "data": data,
	}})
}
