package workflow

import (
	"fmt"
	"hash/fnv"
	"strings"
)

// The lengths to which the controller cuts names.
const (
	maxName         = 63
	maxJobName      = 35
	maxTrainJobName = 44
)

const firstGroup = "group-0"

// names gives the names of the first job's objects.
type names struct {
	workflow string
	run      string // "job" where there is only one
}

func newNames(workflow string, iterations, groups int) names {
	if groups <= 1 && iterations <= 1 {
		return names{workflow: workflow, run: "job"}
	}
	return names{workflow: workflow, run: firstGroup + "-iter-1"}
}

func (n names) job() string { return Shorten(n.workflow+"-"+n.run, maxJobName) }

func (n names) trainJob() string { return Shorten(n.job()+"-workload", maxTrainJobName) }

// dependency returns the name of a job's own copy of a dependency.
func (n names) dependency(name string) string {
	tag := n.workflow[strings.LastIndex(n.workflow, "-")+1:]
	if len(tag) != 5 {
		tag = hash(n.workflow)
	}
	return Shorten(name+"-"+tag+"-"+n.run, maxName)
}

// Shorten cuts a name as the controller does.
func Shorten(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	return strings.TrimRight(name[:limit-6], "-") + "-" + hash(name)
}

func hash(name string) string {
	h := fnv.New32a()
	_, _ = h.Write([]byte(name))
	return fmt.Sprintf("%05x", h.Sum32())[:5]
}
