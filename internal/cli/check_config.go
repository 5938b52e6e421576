package cli

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/gantry-admission/gantry/internal/cli/check"
	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/policy"
)

// applyConfig adds the clusters of .gantry.yaml. All of their paths are read, since what the command names may be applied from there.
func (f *checkFlags) applyConfig(c *check.Checker, input *repo.Input) error {
	config, err := check.FindConfig(input.Paths)
	if err != nil {
		return err
	}
	input.Exclude = slices.Concat(input.Exclude, config.Exclude)
	named := absolutePaths(input.Paths)
	policies, snapshots := map[string]*policy.Policy{"": c.Policy}, map[string]*cluster.Nodes{"": c.Nodes}
	for _, written := range config.Clusters {
		if f.policy.file != "" {
			written.Policy = ""
		}
		if f.nodes.given() {
			written.Snapshot = ""
		}
		if err := cmp.Or(f.readPolicyOnce(policies, written.Policy), readSnapshotOnce(snapshots, written.Snapshot)); err != nil {
			return err
		}
		paths := absolutePaths(written.Paths)
		c.Named = append(c.Named, &check.Cluster{
			Name: written.Name, Paths: paths, Policy: policies[written.Policy], Nodes: snapshots[written.Snapshot], CRDs: c.CRDs, Applier: repo.Applier(written.Applier),
		})
		for i, path := range paths {
			if !repo.IsWithinAny(path, absolutePaths(input.Paths)) {
				input.Paths, c.Only = append(slices.Clip(input.Paths), written.Paths[i]), named
			}
		}
	}
	return nil
}

func (f *checkFlags) readPolicyOnce(known map[string]*policy.Policy, name string) (err error) {
	if _, isRead := known[name]; !isRead {
		known[name], err = (&policyFlag{cmd: f.policy.cmd, file: name}).load(nil)
	}
	return err
}

func readSnapshotOnce(known map[string]*cluster.Nodes, name string) error {
	if _, isRead := known[name]; isRead {
		return nil
	}
	nodes, err := cluster.ReadNodes(name, nil)
	known[name] = &nodes
	return err
}

func absolutePaths(paths []string) (absolute []string) {
	for _, path := range paths {
		full, _ := filepath.Abs(path) // without a working folder no relative path is found
		absolute = append(absolute, full)
	}
	return absolute
}
