package fleet_test

import (
	"errors"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

func TestParseProviderID(t *testing.T) {
	const azure, malformed = "azure:///subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/", " "
	for raw, want := range map[string]string{
		"aws:///us-west-2a/i-01":                                "aws i-01",
		"AWS:///us-east-1-dfw-2a/i-Ab":                          "aws i-Ab",
		"aws:///us-west-2a/2ea6/fargate-ip-10.internal":         "aws fargate-ip-10.internal",
		"gce://project/zone/gke-1":                              "gce gke-1",
		azure + "virtualMachines/vm":                            "azure vm",
		azure + "virtualMachineScaleSets/gpu/virtualMachines/0": "azure gpu_0",
		azure + "VIRTUALMACHINESCALESETS/b/virtualmachines/12":  "azure b_12",
		"oci://ocid1.instance.oc1.iad.a":                        "oci ocid1.instance.oc1.iad.a",
		"ocid1.instance.oc1.iad.a":                              "oci ocid1.instance.oc1.iad.a",
		"metal3://ns/host/machine":                              "metal3 machine",
		"metal3://68be":                                         "metal3 68be",
		"baremetalhost:///ns/host/8025":                         "baremetalhost 8025",
		"baremetal:///name":                                     "baremetal name",
		"kind://docker/c/worker":                                "kind worker",
		"k3s://ip-172":                                          "k3s ip-172",
		"vsphere://4204":                                        "vsphere 4204",
		"openstack://RegionOne/uid":                             "openstack uid",
		"foo:bar":                                               "foo bar",
		"invalid-format":                                        malformed,
		"aws://":                                                malformed,
		"aws:///z/":                                             malformed,
		"://x":                                                  malformed,
	} {
		id, err := fleet.ParseProviderID(raw)
		Equal(t, raw, []any{want, want == malformed}, []any{id.Provider + " " + id.Instance, err != nil})
	}
	_, err := fleet.ParseProviderID("")
	Equal(t, "no ID is its own error", true, errors.Is(err, fleet.ErrNoProviderID))
}

func FuzzParseProviderID(f *testing.F) {
	f.Add("azure:///virtualMachineScaleSets/a/virtualMachines/0")
	f.Fuzz(func(t *testing.T, raw string) {
		id, err := fleet.ParseProviderID(raw)
		Equal(t, "both parts or an error", err == nil, id.Provider != "" && id.Instance != "")
	})
}
