package untyped_test

import (
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/randfill"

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

func convertsAsKubernetesDoes(t *testing.T, fields map[string]any, view reflect.Type) (isReadable bool) {
	t.Helper()
	want, got := reflect.New(view).Interface(), reflect.New(view).Interface()
	isReadable = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, want) == nil
	if err := untyped.Convert(fields, got); (err == nil) != isReadable || isReadable && !reflect.DeepEqual(want, got) {
		t.Fatalf("a %s gets the error %v, and\n%+v\nnot\n%+v\nof\n%s", view, err, got, want, YAML(t, fields))
	}
	return isReadable
}

func TestEveryFieldOfATypeConvertsAsInKubernetes(t *testing.T) {
	random := randfill.NewWithSeed(1).NilChance(0.1).NumElements(0, 2).Funcs(
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewMilliQuantity(c.Int63n(1e6), resource.DecimalSI)
		},
		func(f *metav1.FieldsV1, _ randfill.Continue) { NoError(t, f.UnmarshalJSON([]byte(`{"f:a":{}}`))) },
		func(r *runtime.RawExtension, _ randfill.Continue) { r.Raw = []byte(`{"a":[1]}`) },
	)
	for _, typed := range []any{&corev1.Pod{}, &corev1.Secret{}, &corev1.PersistentVolume{}, &resourcev1.ResourceClaim{}, &queue.ClusterQueue{}, &trainer.TrainJobSpec{}} {
		for range 20 {
			random.Fill(typed)
			Equal(t, "it is readable", true, convertsAsKubernetesDoes(t, untyped.From(typed), reflect.TypeOf(typed).Elem()))
		}
	}
}

func TestWrongTypesAreThoseOfKubernetes(t *testing.T) {
	pod := Object(t, `{kind: Pod, metadata: {labels: {a: b}, creationTimestamp: "2026-01-01T00:00:00Z"}, spec: {hostNetwork: true, priority: 1, volumes: [{name: a, emptyDir: {sizeLimit: 1}}],
  containers: [{args: [a], ports: [{containerPort: 1}], resources: {limits: {cpu: 1}}, readinessProbe: {tcpSocket: {port: 1}}}]}}`)
	verdicts := map[bool]int{}
	EveryField(pod, func(replace func(any)) {
		for _, value := range []any{nil, "", "1", " 1 ", "text", int64(-1), int64(1 << 40), 0.5, 2.0, true, []any{}, []any{nil}, map[string]any{}, map[string]any{"a": true}} {
			replace(value)
			verdicts[convertsAsKubernetesDoes(t, pod, reflect.TypeFor[corev1.Pod]())]++
		}
	})
	Equal(t, "both verdicts are common", true, verdicts[true] > 50 && verdicts[false] > 50)
}
