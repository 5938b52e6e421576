// Package upstream is what Gantry knows of the catalog and the defaults of NVIDIA's
// Cluster Readiness Engine. All of it is data, in facts.yaml, whose comments explain the fields.
package upstream

import (
	_ "embed"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"github.com/gantry-admission/gantry/pkg/fleet"
)

//go:embed facts.yaml
var file []byte

// Known returns the facts, which must not be changed.
var Known = sync.OnceValue(func() (facts *Facts) {
	if err := yaml.UnmarshalStrict(file, &facts); err != nil {
		panic(err) // the file is embedded
	}
	return facts
})

// Facts describe one release.
type Facts struct {
	Release        string            `json:"release"`
	Metrics        map[string]string `json:"metrics"`
	Hardware       []Hardware        `json:"hardware"`
	ComputeDomains Where             `json:"computeDomains"`
	WorkloadRun    WorkloadRun       `json:"workloadRun"`
	Certification  Certification     `json:"certification"`
}

// Where selects nodes.
type Where struct {
	Platforms     []string `json:"platforms"`
	Architectures []string `json:"architectures"`
	Fabric        string   `json:"fabric"`
}

// Selects reports whether it holds of some nodes.
func (w Where) Selects(nodes fleet.Facts) bool {
	return (w.Platforms == nil || slices.Contains(w.Platforms, nodes.Platform)) &&
		(w.Architectures == nil || slices.Contains(w.Architectures, nodes.Architecture)) &&
		(w.Fabric == "" || w.Fabric == nodes.Fabric)
}

// Hardware is what a node is taken to have.
type Hardware struct {
	Where Where `json:"where"`
	GPUs  int64 `json:"gpus"`
	NICs  int64 `json:"nics"`
}

// HardwareOf returns the defaults for some nodes.
func (f *Facts) HardwareOf(nodes fleet.Facts) (found Hardware) {
	for _, row := range f.Hardware {
		if row.Where.Selects(nodes) {
			found = row
		}
	}
	return found
}

// WorkloadRun is what the controller adds to one.
type WorkloadRun struct {
	Env             []corev1.EnvVar `json:"env"`
	MPICapabilities []string        `json:"mpiCapabilities"`
	Additions       []Addition      `json:"additions"`
}

// Addition is what one built-in override gives the workers.
type Addition struct {
	Where        Where                         `json:"where"`
	Resources    map[string]intstr.IntOrString `json:"resources"`
	RequestsNICs bool                          `json:"requestsNICs"`
	NICResource  string                        `json:"nicResource"`
	// GPURequest, if set, replaces the run's own: "gpusPerNode" or "none".
	GPURequest   string              `json:"gpuRequest"`
	Claims       []Claim             `json:"claims"`
	Capabilities []string            `json:"capabilities"`
	Tolerations  []corev1.Toleration `json:"tolerations"`
	TopologyKey  string              `json:"topologyKey"`
}

// Claim asks for devices through DRA.
type Claim struct {
	Name        string             `json:"name"`
	DeviceClass string             `json:"deviceClass"`
	Count       intstr.IntOrString `json:"count"`
}

// Certification is the catalog.
type Certification struct {
	TopologyKeys      []TopologyKey       `json:"topologyKeys"`
	GroupedByHardware Where               `json:"groupedByHardware"`
	Training          Training            `json:"training"`
	Categories        map[string]Category `json:"categories"`
}

// TopologyKey is the label of a rack.
type TopologyKey struct {
	Where Where  `json:"where"`
	Key   string `json:"key"`
}

// TopologyKeyOf returns the label for some nodes.
func (c Certification) TopologyKeyOf(nodes fleet.Facts) (key string) {
	for _, row := range c.TopologyKeys {
		if row.Where.Selects(nodes) {
			key = row.Key
		}
	}
	return key
}

// Training has the resources of a training category's workers.
type Training struct {
	Requests corev1.ResourceList `json:"requests"`
	Limits   corev1.ResourceList `json:"limits"`
	Fixed    struct {
		Where    Where               `json:"where"`
		Requests corev1.ResourceList `json:"requests"`
	} `json:"fixed"`
}

// Category is one test of the catalog.
type Category struct {
	Measures      string `json:"measures"`
	Grouping      string `json:"grouping"`
	ComputeDomain bool   `json:"computeDomain"`
	Privilege     string `json:"privilege"`
	// Model is nil unless it trains one.
	Model *Model `json:"model"`
}

// Model says on how many GPUs it can be trained.
type Model struct {
	MinimumGPUs int64            `json:"minimumGPUs"`
	Divisor     int64            `json:"divisor"`
	Divisors    map[string]int64 `json:"divisors"`
}
