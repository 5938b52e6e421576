package workloadrun

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/adapters/parent"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// mpirunTimeout is fixed in the launcher's command.
const mpirunTimeout = time.Hour

// checkIgnoredSettings warns of what the controller accepts, and then does not do.
func checkIgnoredSettings(s *subject) (found []finding.Finding) {
	warn := func(path *field.Path, format string, args ...any) {
		found = append(found, finding.New(finding.RunSpec, path, format, args...).AsUnknown())
	}
	written := s.spec.Orchestration.TimeoutPerJob
	timeoutPath := specPath.Child("orchestration", "timeoutPerJob")
	switch timeout, err := time.ParseDuration(written); {
	case written == "":
	case err != nil:
		warn(timeoutPath, `%s is not a duration, so the controller takes 24h; write one such as "90m" or "48h"`, finding.Quote(written))
	case s.isMPI() && timeout > mpirunTimeout:
		warn(timeoutPath, "is %s, and the controller ends mpirun after an hour whatever this says; keep the program shorter than that", finding.Quote(written))
	}
	if mpi := s.spec.Framework.MPI; mpi != nil && mpi.MPIImplementation != "" && mpi.MPIImplementation != "OpenMPI" {
		warn(specPath.Child("framework", "mpi", "mpiImplementation"),
			"is ignored, and mpirun gets the arguments of OpenMPI; remove it, and use an image with OpenMPI")
	}
	if s.spec.Checkpoint != nil && len(s.spec.Overrides) == 0 && !slices.ContainsFunc(s.spec.Volumes, s.isCheckpoint) {
		warn(specPath.Child("checkpoint"), "makes a claim that no pod mounts; add a volume with the claimName %s, and mount it", finding.Quote(s.checkpointClaim()))
	}
	if gpus, isSet := s.ownGPUs(); isSet && gpus > 0 && s.spec.GPUsPerNode != nil && gpus != int64(*s.spec.GPUsPerNode) {
		warn(specPath.Child("gpusPerNode"), "starts %d processes on each node, and resources gives them %d GPUs; remove the GPUs from resources",
			*s.spec.GPUsPerNode, gpus)
	}
	return found
}

func (s *subject) isCheckpoint(volume corev1.Volume) bool {
	return volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == s.checkpointClaim()
}

// ownGPUs returns those that the run's resources name, which then get none from gpusPerNode.
func (s *subject) ownGPUs() (count int64, isSet bool) {
	if s.spec.Resources == nil {
		return 0, false
	}
	for _, amounts := range []corev1.ResourceList{s.spec.Resources.Limits, s.spec.Resources.Requests} {
		if amount, isSet := amounts[hardware.ResourceGPU]; isSet {
			return amount.Value(), true
		}
	}
	return 0, false
}

// checkProcessCount warns of GPUs in resources that differ from the default number of processes.
func checkProcessCount(s *subject) []finding.Finding {
	gpus, isSet := s.ownGPUs()
	processes := s.GPUsPerNode(s.spec.GPUsPerNode)
	if !isSet || gpus == 0 || gpus == processes || s.spec.GPUsPerNode != nil || s.spec.Framework.Exec != nil || !s.KnowsHardware() {
		return nil
	}
	return []finding.Finding{parent.Catalog(specPath.Child("gpusPerNode"),
		"is not set, so %d processes start on each %s node, and resources gives them %d GPUs; set it to %[3]d", processes, s.Hardware(), gpus)}
}
