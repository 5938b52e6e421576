package custom

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"
)

// anySize leaves the size of a list or a map open. Cost is limited while an expression runs.
const anySize = -1

// celEnv is that of a ValidatingAdmissionPolicy, with the variables that only Gantry can give.
var celEnv = sync.OnceValue(func() *cel.Env {
	text, number := apiservercel.StringType, apiservercel.IntType
	request := admissioncel.BuildRequestType()
	namespace := admissioncel.BuildNamespaceType()
	pod := declare(reflect.TypeFor[corev1.Pod]())
	run := objectType("gantry.Run", map[string]*apiservercel.DeclType{"nodes": number, "gpus": number})
	facts := objectType("gantry.Facts", map[string]*apiservercel.DeclType{
		"platform": text, "gpuArchitecture": text, "fabric": text, "workloadKind": text, "topologyMode": text, "domainCount": number,
	})
	envs, err := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).Extend(environment.VersionedOptions{
		IntroducedVersion: version.MajorMinor(1, 0),
		DeclTypes:         []*apiservercel.DeclType{request, namespace, pod, run, facts},
		EnvOptions: []cel.EnvOption{
			cel.Variable(VarObject, cel.DynType),
			cel.Variable(VarOldObject, cel.DynType),
			cel.Variable(VarRequest, request.CelType()),
			cel.Variable(VarNamespace, namespace.CelType()),
			cel.Variable(VarImages, cel.ListType(cel.StringType)),
			cel.Variable(VarFacts, facts.CelType()),
			cel.Variable(VarPods, cel.ListType(pod.CelType())),
			cel.Variable(VarRun, run.CelType()),
		},
	}, environment.StrictCostOpt)
	if err != nil {
		panic(err) // the declarations are constant
	}
	env, _ := envs.Env(environment.StoredExpressions) // it fails only for another name
	return env
})

func objectType(name string, fields map[string]*apiservercel.DeclType) *apiservercel.DeclType {
	declared := map[string]*apiservercel.DeclField{}
	for field, fieldType := range fields {
		declared[field] = apiservercel.NewDeclField(field, fieldType, false, nil, nil)
	}
	return apiservercel.NewObjectType(name, declared)
}

// declare returns the type of a Go value's JSON, so that a misspelt field of a pod is found when the policy loads.
func declare(t reflect.Type) *apiservercel.DeclType {
	if t.Implements(reflect.TypeFor[json.Marshaler]()) { // a quantity, a time or a port
		return apiservercel.DynType
	}
	switch t.Kind() {
	case reflect.Pointer:
		return declare(t.Elem())
	case reflect.Slice:
		return apiservercel.NewListType(declare(t.Elem()), anySize)
	case reflect.Map:
		return apiservercel.NewMapType(apiservercel.StringType, declare(t.Elem()), anySize)
	case reflect.Struct:
		return objectType("kubernetes."+t.Name(), declareFields(t))
	case reflect.String:
		return apiservercel.StringType
	case reflect.Bool:
		return apiservercel.BoolType
	case reflect.Int32, reflect.Int64:
		return apiservercel.IntType
	}
	return apiservercel.DynType
}

func declareFields(t reflect.Type) map[string]*apiservercel.DeclType {
	fields := map[string]*apiservercel.DeclType{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous && name == "" {
			maps.Copy(fields, declareFields(field.Type))
		} else {
			fields[cmp.Or(name, field.Name)] = declare(field.Type)
		}
	}
	return fields
}
