package pools

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Summary is a pool, as the commands show it.
type Summary struct {
	Kind     string `json:"kind"`
	Name     string `json:"name"`
	Machines string `json:"machines"`
	Limits   string `json:"limits"`
}

// Summaries returns one for each pool.
func (g Growth) Summaries() (all []Summary) {
	for _, pool := range g.Pools {
		all = append(all, Summary{Kind: pool.Kind, Name: pool.Name, Machines: pool.describeMachines(), Limits: pool.describeLimits()})
	}
	return all
}

func (p *Pool) describeMachines() string {
	var sizes []string
	for _, machine := range p.Machines {
		for _, sized := range machine.sizes(nil) {
			switch gpus, isKnown := sized.Allocatable[hardware.ResourceGPU]; {
			case !isKnown && !sized.ListsDevices:
				sizes = append(sizes, "an unknown size")
			case gpus == 0:
				sizes = append(sizes, "no GPU")
			default:
				sizes = append(sizes, finding.Plural(int(gpus/1000), "GPU"))
			}
		}
	}
	return cmp.Or(strings.Join(slices.Compact(slices.Sorted(slices.Values(sizes))), ", "), "none")
}

func (p *Pool) describeLimits() string {
	var limits []string
	for _, name := range p.Limits.Names() {
		limits = append(limits, fmt.Sprintf("%s of %s %s", hardware.FormatAmount(name, p.Held[name]), hardware.FormatAmount(name, p.Limits[name]), name))
	}
	if p.IsDown {
		limits = append(limits, "not ready")
	}
	return cmp.Or(strings.Join(limits, ", "), "no limit")
}

// Advice says why a run that fits on no node is only warned of. It is "" where such a run is denied.
func (g Growth) Advice() string {
	if len(g.Unseen) == 0 {
		return ""
	}
	return fmt.Sprintf("fit is only advice, since what %s would add is not known; declare the pools under capacity.pools in the policy", g.Unseen[0])
}
