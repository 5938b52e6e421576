package kubeflow

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/adapters/templated"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Where there is a master, each worker first waits for it in an init container. That has an image
// of its own and no security context, unless an administrator has set the operator up otherwise.

const (
	defaultInitImage = "alpine:3.10"
	initImageFlag    = "pytorch-init-container-image"
	initTemplateFlag = "pytorch-init-container-template-file"
	// initTemplateFolder is where the operator looks for a template without that flag.
	initTemplateFolder = "/etc/config"
)

var (
	deploymentKind   = schema.GroupKind{Group: appsv1.GroupName, Kind: "Deployment"}
	operatorSelector = labels.SelectorFromSet(labels.Set{"control-plane": "kubeflow-training-operator"})
)

func (j pytorchJob) withInitContainer(ctx context.Context, on cluster.View) workload.Expansion {
	operators, err := on.Select(ctx, deploymentKind, metav1.NamespaceAll, operatorSelector)
	initImage, isReplaced := initImageOf(untyped.ConvertAll[appsv1.Deployment](operators))
	if isReplaced {
		return templated.Workloads(j.workload(nil))
	}
	expansion := templated.Workloads(j.workload(&corev1.Container{
		Name: "init-pytorch", Image: initImage, ImagePullPolicy: corev1.PullIfNotPresent,
		Resources: corev1.ResourceRequirements{Requests: templated.CPUAndMemory("50m", "10Mi"), Limits: templated.CPUAndMemory("100m", "20Mi")},
	}))
	expansion.Images = []image.Use{{Image: initImage, Path: pytorchRolesPath.Child(worker), Source: "the init container that the Training Operator adds"}}
	if err != nil {
		expansion.Then = j.doubtInitContainer
	}
	return expansion
}

// initImageOf reads the operator's flags.
func initImageOf(operators []appsv1.Deployment) (initImage string, isReplaced bool) {
	initImage = defaultInitImage
	for _, operator := range operators {
		for _, container := range operator.Spec.Template.Spec.Containers {
			flags := pflag.NewFlagSet("", pflag.ContinueOnError)
			flags.ParseErrorsAllowlist.UnknownFlags = true
			flags.SetOutput(io.Discard)
			flags.StringVar(&initImage, initImageFlag, initImage, "")
			template := flags.String(initTemplateFlag, "", "")
			_ = flags.Parse(slices.Concat(container.Command, container.Args)) // the operator runs with them
			isReplaced = isReplaced || *template != "" || slices.ContainsFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool {
				return strings.HasPrefix(mount.MountPath, initTemplateFolder)
			})
		}
	}
	return initImage, isReplaced
}

// doubtInitContainer is for where the operator's settings cannot be read. A fault is certain only if it is there without that container too.
func (j pytorchJob) doubtInitContainer(_ context.Context, found []finding.Finding) (workload.Expansion, error) {
	if !slices.ContainsFunc(found, workload.StopsObject) {
		return workload.Found(found...), nil
	}
	without := j.workload(nil)
	without.IsTrial = true
	return templated.Workloads(without).Translated(func(certain []finding.Finding) []finding.Finding {
		for i, f := range found {
			isSame := func(other finding.Finding) bool { return other.Rule == f.Rule && other.Path == f.Path }
			if workload.StopsObject(f) && !slices.ContainsFunc(certain, isSame) {
				found[i] = f.WithNote("unless the Training Operator is set up with another init container").AsUnknown()
			}
		}
		return found
	}), nil
}
