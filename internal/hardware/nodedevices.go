package hardware

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// DeviceAnnotation is the key on both nodes and pods.
const DeviceAnnotation = "KubeDevice/DeviceInfo"

// ResourceGPU is the flat count of GPUs.
const ResourceGPU = "nvidia.com/gpu"

const groupPrefix = "resource/group/"

// DeviceAmounts maps resource names to whole numbers.
type DeviceAmounts map[string]int64

// NodeDevices is the annotation's form on a node.
type NodeDevices struct {
	Name        string           `json:"name,omitempty"`
	Capacity    DeviceAmounts    `json:"capacity,omitempty"`
	Allocatable DeviceAmounts    `json:"allocatable,omitempty"`
	Used        DeviceAmounts    `json:"used,omitempty"`
	Scorer      map[string]int32 `json:"scorer,omitempty"`
}

// ReadNodeDevices returns what a node advertises. Without the annotation that is only its name.
func ReadNodeDevices(node *corev1.Node) (NodeDevices, error) {
	var info NodeDevices
	if err := decodeAnnotation(node.Annotations, &info); err != nil {
		return NodeDevices{}, err
	}
	if strings.TrimSpace(info.Name) == "" {
		info.Name = node.Name
	}
	return info, nil
}

// GPUs counts the cards, or takes the flat total where none are listed. The two are never added.
func (a DeviceAmounts) GPUs() int64 {
	var cards int64
	listed := false
	for name, amount := range a {
		if isCard(name) {
			cards, listed = cards+min(amount, maxCards), true
		}
	}
	if !listed {
		return a[ResourceGPU]
	}
	return cards
}

// maxCards keeps a sum of hostile amounts from overflowing.
const maxCards = 1 << 32

// isCard matches resource/group/.../gpu/<id>/cards.
func isCard(name string) bool {
	segments := strings.Split(name, "/")
	n := len(segments)
	return strings.HasPrefix(name, groupPrefix) && n >= 5 && segments[n-3] == "gpu" && segments[n-1] == "cards"
}

// decodeAnnotation refuses nulls and negative amounts, which KubeDevice's own reader
// crashes on or believes.
func decodeAnnotation(annotations map[string]string, into any) error {
	text, ok := annotations[DeviceAnnotation]
	if !ok {
		return nil
	}
	var untyped any
	err := json.Unmarshal([]byte(text), &untyped)
	if err == nil {
		err = checkValues(untyped, "the value")
	}
	if err == nil {
		err = json.Unmarshal([]byte(text), into)
	}
	if err != nil {
		return fmt.Errorf("the annotation %s cannot be read: %s; fix or remove it", DeviceAnnotation, finding.Printable(err.Error()))
	}
	return nil
}

func checkValues(value any, name string) error {
	switch value := value.(type) {
	case nil:
		return fmt.Errorf("%s is null", name)
	case float64:
		if value < 0 {
			return fmt.Errorf("%s is negative", name)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if err := checkValues(value[key], finding.Quote(key)); err != nil {
				return err
			}
		}
	}
	return nil
}
