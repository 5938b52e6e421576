package fleet

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// ErrNoProviderID is normal on a cluster that has no cloud controller.
var ErrNoProviderID = errors.New("the node has no provider ID")

// ProviderID is a node's spec.providerID, taken apart.
type ProviderID struct {
	// Provider is the scheme in lower case, such as "aws" or "gce". It is not the [Platform].
	Provider string
	// Instance is the provider's own name of the machine.
	Instance string
}

// ParseProviderID reads any provider's ID, as scheme://.../instance or as a bare OCID.
func ParseProviderID(raw string) (ProviderID, error) {
	if raw == "" {
		return ProviderID{}, ErrNoProviderID
	}
	if strings.HasPrefix(raw, "ocid1.") {
		return ProviderID{Provider: "oci", Instance: raw}, nil
	}
	scheme, path, _ := strings.Cut(raw, ":")
	segments := strings.Split(path, "/")
	n := len(segments)
	id := ProviderID{Provider: strings.ToLower(scheme), Instance: segments[n-1]}
	if id.Provider == "" || id.Instance == "" {
		return ProviderID{}, fmt.Errorf("the provider ID %s is not of the form scheme://.../instance", finding.Quote(raw))
	}
	// In a scale set the last segment is an index, which every scale set repeats.
	if id.Provider == "azure" && n >= 4 && strings.EqualFold(segments[n-4], "virtualMachineScaleSets") && strings.EqualFold(segments[n-2], "virtualMachines") {
		id.Instance = segments[n-3] + "_" + id.Instance
	}
	return id, nil
}
