package main

import (
	"context"

	rayv1 "github.com/ray-project/kuberay/ray-operator/apis/ray/v1"
	"github.com/ray-project/kuberay/ray-operator/controllers/ray/utils"
	"github.com/ray-project/kuberay/ray-operator/controllers/ray/utils/dashboardclient"
	ctrl "sigs.k8s.io/controller-runtime"
)

// noDashboard gives KubeRay its own fake clients. The real ones would dial a Service's address, which is not on loopback.
type noDashboard struct{}

func (noDashboard) GetDashboardClient(context.Context, ctrl.Manager) func(*rayv1.RayCluster, string) (dashboardclient.RayDashboardClientInterface, error) {
	return func(*rayv1.RayCluster, string) (dashboardclient.RayDashboardClientInterface, error) {
		return &utils.FakeRayDashboardClient{}, nil
	}
}

func (noDashboard) GetHttpProxyClient(ctrl.Manager) func(string, string, string, int) utils.RayHttpProxyClientInterface { //nolint:revive // KubeRay names it
	return func(string, string, string, int) utils.RayHttpProxyClientInterface {
		return &utils.FakeRayHttpProxyClient{IsHealthy: true}
	}
}
