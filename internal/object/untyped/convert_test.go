package untyped_test

import (
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/queue"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

// withHugeQuantities returns one value of a type for each quantity within it, in which that quantity is huge.
func withHugeQuantities(t reflect.Type) (values []any) {
	if t == reflect.TypeFor[resource.Quantity]() {
		return []any{"1e-999"}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return withHugeQuantities(t.Elem())
	case reflect.Slice:
		for _, item := range withHugeQuantities(t.Elem()) {
			values = append(values, []any{item})
		}
	case reflect.Map:
		for _, entry := range withHugeQuantities(t.Elem()) {
			values = append(values, map[string]any{"key": entry})
		}
	case reflect.Struct:
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if !field.IsExported() {
				continue
			}
			for _, value := range withHugeQuantities(field.Type) {
				if name != "" {
					value = map[string]any{name: value}
				}
				values = append(values, value)
			}
		}
	}
	return values
}

func TestNoHugeQuantityReachesTheParser(t *testing.T) {
	for _, view := range []any{
		&corev1.PodSpec{}, &corev1.ResourceQuota{}, &corev1.LimitRange{}, &corev1.PersistentVolumeClaim{}, &corev1.PersistentVolume{},
		&nodev1.RuntimeClass{}, &resourcev1.ResourceClaimSpec{}, &queue.ClusterQueue{},
		&trainer.TrainJobSpec{}, &trainer.RuntimeSpec{}, &nvcre.WorkloadRunSpec{}, &nvcre.CertificationSpec{},
	} {
		objects := withHugeQuantities(reflect.TypeOf(view))
		Equal(t, "it has quantities", true, len(objects) > 0)
		for _, object := range objects {
			if err := untyped.Convert(object.(map[string]any), view); err == nil || !strings.Contains(err.Error(), "too many digits") {
				t.Errorf("decoding %v into a %T gives %v", object, view, err)
			}
		}
	}
}
