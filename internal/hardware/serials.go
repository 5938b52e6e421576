package hardware

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
)

// SerialLabelPrefix is gpuid's, whose labels these are.
const SerialLabelPrefix = "gpuid.github.com/"

// SerialLabels returns a label for each chassis and each distinct serial. So gpu-N is
// no device index, and their number is not the number of GPUs.
func SerialLabels(gpus []GPU) map[string]string {
	byChassis := map[string]sets.Set[string]{}
	for _, gpu := range gpus {
		chassis := gpu.Chassis
		if labelValue(chassis) == "" {
			chassis = ""
		}
		if byChassis[chassis] == nil {
			byChassis[chassis] = sets.New[string]()
		}
		if labelValue(gpu.Serial) != "" {
			byChassis[chassis].Insert(gpu.Serial)
		}
	}

	labels := map[string]string{}
	named := 0
	for _, chassis := range slices.Sorted(maps.Keys(byChassis)) {
		gpuKey := "gpu-"
		if chassis != "" {
			key := "chassis"
			if len(byChassis) > 1 {
				key = "chassis-" + strconv.Itoa(named)
				gpuKey = key + "-gpu-"
			}
			named++
			labels[SerialLabelPrefix+key] = labelValue(chassis)
			labels[SerialLabelPrefix+"chassis-count"] = strconv.Itoa(named)
		}
		for j, serial := range sets.List(byChassis[chassis]) {
			labels[SerialLabelPrefix+gpuKey+strconv.Itoa(j)] = labelValue(serial)
		}
	}
	return labels
}

var notInLabel = regexp.MustCompile(`[^A-Za-z0-9\-_.]`)

// labelValue cuts a long serial and adds a digest, so that two stay distinct.
func labelValue(serial string) string {
	value := strings.Trim(notInLabel.ReplaceAllString(serial, "-"), "-_.")
	if len(value) <= validation.LabelValueMaxLength {
		return value
	}
	digest := sha256.Sum256([]byte(serial))
	return fmt.Sprintf("%s-%x", value[:validation.LabelValueMaxLength-9], digest[:4])
}

// Relabel returns a node's labels with gpuid's replaced by the wanted ones.
func Relabel(existing, wanted map[string]string) map[string]string {
	labels := maps.Clone(wanted)
	for key, value := range existing {
		if !strings.HasPrefix(key, SerialLabelPrefix) {
			labels[key] = value
		}
	}
	return labels
}
