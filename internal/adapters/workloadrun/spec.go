package workloadrun

import (
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/adapters/parent"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/upstream"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const maxArguments = 128

var (
	scalePath  = specPath.Child("orchestration", "testScale")
	labelsPath = specPath.Child("workloadMetadata", "labels")
)

// checkBuildable reports the faults with which no Workflow comes to be.
func checkBuildable(s *subject) []finding.Finding {
	labels := ptr.Deref(s.spec.WorkloadMetadata, nvcre.WorkloadMetadata{}).Labels
	found := slices.Concat(
		s.CheckName(),
		parent.CheckImageLength(s.spec.Image, specPath.Child("image")),
		parent.CheckLabels(labels, s.spec.GangScheduler, labelsPath, labelsPath.Key),
		s.checkScale(), s.checkArguments(), s.checkReservedNames(), s.checkMounts(),
	)
	return found[:min(len(found), finding.MaxPerRule)]
}

func (s *subject) checkScale() []finding.Finding {
	switch scale := s.spec.Orchestration.TestScale; {
	case s.spec.Orchestration.Placement == nvcre.Unpinned && (scale == nvcre.IntraNode || scale == nvcre.IntraRack):
		return parent.Refuse(scalePath,
			"is %s, which needs the controller to choose the nodes, and placement Unpinned leaves that to the scheduler; remove one of the two", scale)
	case scale == nvcre.IntraRack:
		// This follows from upstream's source, and no test or report confirms it.
		return []finding.Finding{finding.New(finding.RunSpec, scalePath,
			"is intra-rack, which appears to give the Workflow no topologyKey, so that it is refused and the run waits with an empty status; use full-scale, and select one rack in the target").AsUnknown()}
	}
	return nil
}

func (s *subject) checkArguments() []finding.Finding {
	command, args, path := s.commandLine()
	switch {
	case len(command) > maxArguments:
		return parent.Refuse(path.Child("command"), "has %d items, and a Workflow allows %d; move some into a script", len(command), maxArguments)
	case len(args) > maxArguments && s.isMPI():
		return parent.Refuse(path, "gives mpirun %d arguments, with two for each variable of env, and a Workflow allows %d; move some into a script",
			len(args), maxArguments)
	case len(args) > maxArguments:
		return parent.Refuse(path.Child("args"), "come to %d arguments, and a Workflow allows %d; move some into a script", len(args), maxArguments)
	}
	return nil
}

func (s *subject) checkReservedNames() (found []finding.Finding) {
	reserved := []string{sharedMemoryVolume, configVolume, "kubeflow-trainer-token"}
	if s.isMPI() {
		reserved = []string{sharedMemoryVolume, configVolume, sshAuthVolume}
	}
	for i, volume := range s.spec.Volumes {
		if slices.Contains(reserved, volume.Name) {
			found = append(found, parent.Refuse(specPath.Child("volumes").Index(i).Child("name"),
				"%s is the name of a volume that the pods get already; rename it", finding.Quote(volume.Name))...)
		}
	}
	for i, container := range s.spec.InitContainers {
		if container.Name == worker {
			found = append(found, parent.Refuse(specPath.Child("initContainers").Index(i).Child("name"), `"node" is the name of the main container; rename it`)...)
		}
	}
	return found
}

func (s *subject) checkMounts() (found []finding.Finding) {
	for i, mount := range s.spec.VolumeMounts {
		at := specPath.Child("volumeMounts").Index(i)
		if mount.Name == configVolume && s.spec.Config == nil {
			found = append(found, parent.Refuse(at.Child("name"), "%s exists only in a run that has a config; add spec.config, or remove the mount",
				finding.Quote(configVolume))...)
		}
		found = append(found, s.checkMountPath(mount.MountPath, at.Child("mountPath"))...)
	}
	return found
}

func (s *subject) checkMountPath(written string, at *field.Path) []finding.Finding {
	trees := []string{"/var/run/secrets/kubeflow/trainer"}
	if s.isMPI() {
		trees = []string{sshAuthPath, sshKeysPath}
	}
	cleaned := path.Clean(written)
	inTree := slices.ContainsFunc(trees, func(tree string) bool { return strings.HasPrefix(cleaned+"/", tree+"/") })
	switch {
	case !path.IsAbs(written):
		return parent.Refuse(at, `%s is relative, which the controller refuses; start it with "/"`, finding.Quote(written))
	case inTree, cleaned == sharedMemoryPath, cleaned == configPath && s.spec.Config != nil:
		return parent.Refuse(at, "%s is where the controller or Trainer mounts a volume of its own; use another path", finding.Quote(written))
	}
	return nil
}

// checkThresholds leaves their keys to the Workflow's checks.
func checkThresholds(s *subject) (found []finding.Finding) {
	metrics := slices.Sorted(maps.Keys(s.spec.Thresholds))
	for _, metric := range metrics[:min(len(metrics), finding.MaxPerRule)] {
		if upstream.CompileThreshold(s.spec.Thresholds[metric]) != upstream.NoFault {
			found = append(found, parent.Refuse(specPath.Child("thresholds").Key(metric), "%s", upstream.BadThreshold)...)
		}
	}
	return found
}
