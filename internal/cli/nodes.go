package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/pools"
	"github.com/gantry-admission/gantry/pkg/fleet"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

func nodesCommand() *cobra.Command {
	var workflowFile string
	var draftsPools bool
	cmd := &cobra.Command{
		Use:   "nodes",
		Short: "Show the nodes as Gantry sees them",
		Long: `Show each node's provider, platform, GPUs, NUMA policy and serials. Below them are the free GPUs
of each type, and the pools that can add nodes.
The YAML and JSON output is a snapshot that --nodes-file accepts.`,
		Example: `  gantry nodes --workflow workflow.yaml
  gantry nodes -o yaml > nodes.yaml`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringVar(&workflowFile, "workflow", "", "also show which nodes the Workflow in this file targets")
	cmd.Flags().BoolVar(&draftsPools, "draft-pools", false, "print capacity.pools for the policy, from today's nodes")
	output := addOutput(cmd, "table", "json", "yaml")
	cmd.MarkFlagsMutuallyExclusive("draft-pools", "output")
	connection := addConnection(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		live, err := connection.live()
		if err != nil {
			return err
		}
		inventory, err := live.Inventory(cmd.Context())
		if err != nil {
			return err
		}
		if draftsPools {
			return printDraft(cmd.OutOrStdout(), inventory.Nodes)
		}
		facts := cluster.Describe(inventory, live.NUMA(cmd.Context()))
		if workflowFile != "" {
			if err := markTargets(cmd, workflowFile, inventory, facts); err != nil {
				return err
			}
		}
		if output.value == "table" {
			free := freeGPUs(cmd.Context(), live, inventory.Nodes)
			printTable(cmd.OutOrStdout(), nodeRows(facts, free, workflowFile != ""))
			printGPUTypes(cmd.OutOrStdout(), facts, free)
			var declared *hardware.Declared
			if p, _, err := clusterPolicy(cmd.Context(), live); err == nil { // `gantry status` reports a policy that is broken
				declared = p.Capacity
			}
			printPools(cmd.OutOrStdout(), pools.Read(cmd.Context(), live, hardware.WholeCluster(inventory), declared))
			return nil
		}
		snapshot, err := live.Snapshot(cmd.Context(), facts)
		if err != nil {
			return err
		}
		return encode(cmd.OutOrStdout(), output.value, snapshot)
	}
	cmd.AddCommand(labelCommand(), advertiseCommand())
	return cmd
}

func markTargets(cmd *cobra.Command, file string, inventory fleet.Inventory, facts []cluster.NodeFacts) error {
	w, err := readOneWorkflow(cmd, file)
	if err != nil {
		return err
	}
	selection := inventory.Select(w.Target(), w.TopologyKey())
	dropped := map[string]fleet.Filter{}
	for filter, names := range selection.Dropped {
		for _, name := range names {
			dropped[name] = filter
		}
	}
	for i := range facts {
		facts[i].DroppedBy = dropped[facts[i].Name]
		facts[i].Targeted = ptr.To(facts[i].DroppedBy == "")
	}
	for _, f := range selection.Check() {
		printf(cmd.ErrOrStderr(), "Warning: %s\n", f)
	}
	return nil
}

func readOneWorkflow(cmd *cobra.Command, file string) (*resolve.Workflow, error) {
	documents, err := manifest.ReadFile(file, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	var workflows []*resolve.Workflow
	for _, d := range manifest.Flatten(documents) {
		object, err := asWorkflow(d)
		if err != nil {
			return nil, err
		}
		if object == nil {
			continue
		}
		w, found := resolve.Parse(object, nil)
		if w == nil {
			return nil, d.Errorf(found[0].Path, "%s", found[0])
		}
		workflows = append(workflows, w)
	}
	if len(workflows) != 1 {
		return nil, &manifest.Error{File: file, Message: fmt.Sprintf("has %d Workflows; pass a file with one", len(workflows))}
	}
	return workflows[0], nil
}

func nodeRows(all []cluster.NodeFacts, free map[string]int64, withTarget bool) [][]string {
	rows := [][]string{{"NAME", "TARGET", "PLATFORM", "GPU", "COUNT", "FREE", "NUMA", "PROVIDER", "INSTANCE", "PROVIDER-ID", "SERIALS"}}
	for _, f := range all {
		target, count, unused, numa := "yes", "", "", ""
		if gpus, isKnown := free[f.Name]; isKnown {
			unused = fmt.Sprint(gpus)
		}
		if f.DroppedBy != "" {
			target = "no (" + string(f.DroppedBy) + ")"
		}
		if f.GPUs > 0 {
			count = fmt.Sprintf("%d (%s)", f.GPUs, f.GPUSource)
		}
		if f.NUMAPolicy != "" {
			numa = f.NUMAPolicy + "/" + f.NUMAScope
		}
		if f.ProviderIDError != "" {
			f.Provider = "malformed"
		}
		var serials []string
		for _, key := range slices.Sorted(maps.Keys(f.Serials)) {
			if key != "chassis-count" {
				serials = append(serials, key+"="+f.Serials[key])
			}
		}
		row := []string{f.Name, target, f.Platform, f.Architecture, count, unused, numa, f.Provider, f.InstanceID, f.ProviderID, strings.Join(serials, ",")}
		for i := range row {
			row[i] = cmp.Or(row[i], "-")
		}
		rows = append(rows, row)
	}
	if !withTarget {
		for i := range rows {
			rows[i] = slices.Delete(rows[i], 1, 2)
		}
	}
	return rows
}
