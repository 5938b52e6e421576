package admit

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Some slips pass every check, take their GPUs, and only then fail.

// leastMemory is less than any container runs with.
var leastMemory = resource.MustParse("1Mi")

// processesFlag is how torchrun and its relatives are told how many processes to start on a node.
var processesFlag = regexp.MustCompile(`--nproc[-_]per[-_]node[= ]+(\d{1,6})(\s|$)`)

const processesVariable = "PET_NPROC_PER_NODE"

func (c *checker) checkWaste() {
	for _, pods := range c.PodSets {
		for at, container := range workload.Containers(pods.Spec) {
			c.checkMemoryUnit(pods, at+".resources.limits", container.Resources.Limits)
			if !container.Resources.Requests.Memory().Equal(*container.Resources.Limits.Memory()) {
				c.checkMemoryUnit(pods, at+".resources.requests", container.Resources.Requests)
			}
			c.checkProcesses(pods, at, container)
		}
	}
}

func (c *checker) checkMemoryUnit(pods *workload.PodSet, at string, amounts corev1.ResourceList) {
	memory := amounts.Memory()
	if memory.Sign() <= 0 || memory.Cmp(leastMemory) >= 0 {
		return
	}
	number := strings.TrimRight(memory.String(), "mkKi")
	c.Add(finding.New(finding.WorkloadWaste, pods.Locate.Path(at+"[memory]"),
		"is %s, which is %v bytes; write a unit such as %sMi", memory, memory.AsApproximateFloat64(), number).AsUnknown())
}

func (c *checker) checkProcesses(pods *workload.PodSet, at string, container corev1.Container) {
	processes, gpus := processesOf(pods, at, container), container.Resources.Limits.Name(hardware.ResourceGPU, resource.DecimalSI).Value()
	if gpus > 0 && processes.Count > gpus {
		c.Add(finding.New(finding.WorkloadWaste, processes.Path, "starts %d processes in a container with %s, so some find none of their own; lower it to %d, or ask for more GPUs",
			processes.Count, finding.Plural(int(gpus), "GPU"), gpus).AsUnknown())
	}
}

// processesOf goes by torchrun's order: its flag, and then its variable.
func processesOf(pods *workload.PodSet, at string, container corev1.Container) workload.Processes {
	written := func(digits, field string) workload.Processes {
		count, _ := strconv.ParseInt(digits, 10, 32) // "auto" is never too many
		return workload.Processes{Count: count, Path: pods.Locate.Path(at + "." + field)}
	}
	if flag := processesFlag.FindStringSubmatch(strings.Join(container.Command, " ")); flag != nil {
		return written(flag[1], "command")
	}
	if flag := processesFlag.FindStringSubmatch(strings.Join(container.Args, " ")); flag != nil {
		return written(flag[1], "args")
	}
	if pods.Processes.Count > 0 {
		return pods.Processes
	}
	for i, variable := range container.Env {
		if variable.Name == processesVariable {
			return written(variable.Value, fmt.Sprintf("env[%d].value", i))
		}
	}
	return workload.Processes{}
}
