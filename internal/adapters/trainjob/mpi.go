package trainjob

import (
	"cmp"
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// The objects that Trainer makes for MPI are named after the TrainJob.
const (
	sshVolume      = "mpi-ssh-auth"
	hostfileVolume = "mpi-hostfile"
)

// applyMPI gives the launcher and the workers their SSH keys, and the launcher its hostfile.
func (r *Run) applyMPI(p *Pod) {
	if p.Job != node && p.Job != launcher {
		return
	}
	file := func(key, path string, mode int64) any { return map[string]any{"key": key, "path": path, "mode": mode} }
	spec := untyped.Child(p.Template, "spec")
	container := p.container("containers", node)
	if container == nil {
		container = map[string]any{} // the volumes are added all the same
	}
	untyped.Upsert(spec, "volumes", "name", map[string]any{"name": sshVolume, "secret": map[string]any{
		"secretName": r.Name + "-" + sshVolume, "defaultMode": int64(0o400),
		"items": []any{file("ssh-privatekey", "id_rsa", 0o640), file("ssh-publickey", "id_rsa.pub", 0o644), file("ssh-publickey", "authorized_keys", 0o644)},
	}})
	untyped.Upsert(container, "volumeMounts", "mountPath", map[string]any{"name": sshVolume, "mountPath": cmp.Or(r.policy().MPI.SSHAuthMountPath, "/root/.ssh")})
	if p.Job != launcher {
		return
	}
	untyped.Upsert(spec, "volumes", "name", map[string]any{"name": hostfileVolume, "configMap": map[string]any{
		"name": r.Name + "-" + hostfileVolume, "items": []any{file("hostfile", "hostfile", 0o444)},
	}})
	untyped.Upsert(container, "volumeMounts", "mountPath", map[string]any{"name": hostfileVolume, "mountPath": "/etc/mpi"})
	untyped.Upsert(container, "env", "name",
		map[string]any{"name": "OMPI_MCA_orte_default_hostfile", "value": "/etc/mpi/hostfile"},
		map[string]any{"name": "OMPI_MCA_orte_keep_fqdn_hostnames", "value": "true"},
		map[string]any{"name": "OMPI_MCA_orte_set_default_slots", "value": fmt.Sprint(r.mpiSlots())},
		map[string]any{"name": "OMPI_MCA_plm_rsh_args", "value": "-o ConnectionAttempts=10"},
	)
}

func (r *Run) mpiSlots() int64 {
	if given := r.settings().NumProcPerNode; given != nil {
		return int64(*given)
	}
	if inRuntime := ptr.Deref(r.policy().MPI.NumProcPerNode, 1); inRuntime != 1 {
		return int64(inRuntime)
	}
	return max(1, gpusIn(r.resourcesPerNode()))
}
