// Package hardware is what Gantry knows of nodes: their GPUs and other resources, their DRA devices
// and NUMA zones, and what running pods hold of them. It makes no decision about a workload.
package hardware
