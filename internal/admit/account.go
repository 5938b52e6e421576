package admit

import (
	"context"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// withoutAccount sends a pod under the default account where its own is one that its controller will have made by then.
type withoutAccount struct {
	cluster.API
	isGenerated func(account string) bool
}

func (api withoutAccount) Admit(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	account := fieldpath.At[string](object.Object, "spec", "serviceAccountName")
	if !api.isGenerated(account) {
		return api.API.Admit(ctx, object)
	}
	sent := object.DeepCopy()
	delete(untyped.Child(sent.Object, "spec"), "serviceAccountName")
	admitted, err := api.API.Admit(ctx, sent)
	if err == nil {
		maps.Copy(untyped.Child(admitted.Object, "spec"), map[string]any{"serviceAccountName": account, "serviceAccount": account})
	}
	return admitted, err
}
