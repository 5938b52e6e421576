// Command karpenter says whether Karpenter's own scheduler provisions nodes for some pods, with its fake cloud.
// It reads one scene of JSON after the other from stdin, and prints one answer for each.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	fakeclient "sigs.k8s.io/controller-runtime/pkg/client/fake"
	karpenter "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/cloudprovider/fake"
	provisioning "sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/operator/options"
	"sigs.k8s.io/karpenter/pkg/scheduling"
	"sigs.k8s.io/karpenter/pkg/utils/resources"
)

type scene struct {
	Pools    []*karpenter.NodePool `json:"pools"`
	Machines []machine             `json:"machines"`
	// Daemons has a pod of each DaemonSet.
	Daemons []*corev1.Pod `json:"daemons"`
	Pods    []*corev1.Pod `json:"pods"`
}

// machine is an instance type. Its labels are the cloud's own, and one that is "" it does not have.
type machine struct {
	Name     string              `json:"name"`
	Capacity corev1.ResourceList `json:"capacity"`
	Labels   map[string]string   `json:"labels"`
}

func main() {
	ctrl.SetLogger(logr.Discard())
	ctx := options.ToContext(context.Background(), &options.Options{IgnoreDRARequests: true})
	for scenes, answers := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout); scenes.More(); {
		var s scene
		if err := scenes.Decode(&s); err != nil {
			log.Fatal(err)
		}
		obstacle, err := s.provision(ctx)
		if err := errors.Join(err, answers.Encode(obstacle)); err != nil {
			log.Fatal(err)
		}
	}
}

// provision goes round as the provisioner does, and returns "" once every pod has a node. The cloud launches the cheapest type that a claim allows.
func (s scene) provision(ctx context.Context) (obstacle string, _ error) {
	for i, pod := range s.Pods {
		pod.UID = types.UID(fmt.Sprint(i))
	}
	for {
		results, err := s.solve(ctx)
		if err != nil || len(results.PodErrors) == 0 {
			return "", err
		}
		if len(results.NewNodeClaims) == 0 {
			return slices.Collect(maps.Values(results.PodErrors))[0].Error(), nil
		}
		for _, claim := range results.NewNodeClaims {
			pool := s.Pools[slices.IndexFunc(s.Pools, func(pool *karpenter.NodePool) bool { return pool.Name == claim.NodePoolName })]
			launched := claim.InstanceTypeOptions.OrderByPrice(claim.Requirements)[0]
			pool.Spec.Limits = karpenter.Limits(resources.Subtract(corev1.ResourceList(pool.Spec.Limits), launched.Capacity))
		}
		s.Pods = slices.Collect(maps.Keys(results.PodErrors))
	}
}

func (s scene) solve(ctx context.Context) (provisioning.Results, error) {
	byPool := map[string][]*cloudprovider.InstanceType{}
	for _, pool := range s.Pools {
		for _, m := range s.Machines {
			byPool[pool.Name] = append(byPool[pool.Name], m.instanceType())
		}
	}
	api := fakeclient.NewFakeClient()
	cluster := state.NewCluster(clock.RealClock{}, api, fake.NewCloudProvider())
	topology, err := provisioning.NewTopology(ctx, api, cluster, nil, s.Pools, byPool, s.Pods)
	if err != nil {
		return provisioning.Results{}, err
	}
	recorder := events.NewRecorder(&record.FakeRecorder{})
	return provisioning.NewScheduler(ctx, api, s.Pools, cluster, nil, topology, byPool, s.Daemons, recorder, clock.RealClock{}, nil, nil).Solve(ctx, s.Pods)
}

func (m machine) instanceType() *cloudprovider.InstanceType {
	var requirements []*scheduling.Requirement
	for key, value := range m.Labels {
		karpenter.WellKnownLabels.Insert(key)
		if value == "" {
			requirements = append(requirements, scheduling.NewRequirement(key, corev1.NodeSelectorOpDoesNotExist))
		} else {
			requirements = append(requirements, scheduling.NewRequirement(key, corev1.NodeSelectorOpIn, value))
		}
	}
	return fake.NewInstanceType(m.Name, fake.WithResources(m.Capacity), fake.WithRequirements(requirements...))
}
