package hardware

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AdvertiseDevices writes the GPUs into a node's annotation. It keeps the node's other
// devices, and what is used of the devices that are still there.
func AdvertiseDevices(node *corev1.Node, gpus []GPU) error {
	info, err := ReadNodeDevices(node)
	if err != nil {
		return err
	}
	// A GPU that is listed already keeps its groups, since used and the pods' allocations name it by them.
	groups := map[string]string{}
	for name := range info.Capacity {
		if group, id, _ := strings.Cut(strings.TrimSuffix(name, "/cards"), "/gpu/"); isCard(name) {
			groups[id] = group
		}
	}
	offered := DeviceAmounts{ResourceGPU: int64(len(gpus))}
	var boards []string
	for i, gpu := range gpus {
		if gpu.UUID == "" || strings.Contains(gpu.UUID, "/") {
			return fmt.Errorf("GPU %d has no usable UUID, so it cannot be advertised; check the driver", i)
		}
		if board := cmp.Or(gpu.Serial, gpu.UUID); !slices.Contains(boards, board) {
			boards = append(boards, board)
		}
		group := cmp.Or(groups[gpu.UUID], fmt.Sprintf("%sgpugrp1/0/gpugrp0/%d", groupPrefix, slices.Index(boards, cmp.Or(gpu.Serial, gpu.UUID))))
		offered[group+"/gpu/"+gpu.UUID+"/cards"] = 1
		offered[group+"/gpu/"+gpu.UUID+"/memory"] = gpu.MemoryBytes
	}

	isGPU := func(name string) bool {
		return name == ResourceGPU || strings.HasPrefix(name, groupPrefix) && strings.Contains(name, "/gpu/")
	}
	gone := func(name string, _ int64) bool {
		_, still := offered[name]
		return isGPU(name) && !still
	}
	maps.DeleteFunc(info.Used, gone)
	for _, amounts := range []*DeviceAmounts{&info.Capacity, &info.Allocatable} {
		kept := maps.Clone(offered)
		for name, amount := range *amounts {
			if !isGPU(name) {
				kept[name] = amount
			}
		}
		*amounts = kept
	}
	writeAnnotation(&node.ObjectMeta, info)
	return nil
}

func writeAnnotation(meta *metav1.ObjectMeta, info any) {
	encoded, _ := json.Marshal(info) // names and numbers always encode
	metav1.SetMetaDataAnnotation(meta, DeviceAnnotation, string(encoded))
}
