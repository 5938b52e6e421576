# An NCCL bandwidth test over MPI. The Cluster Readiness Engine makes a Workflow of it.
apiVersion: nvcre.nvidia.com/v1alpha1
kind: WorkloadRun
metadata:
  name: all-reduce
spec:
  target:
    nodeSelector:
      example.com/pool: aws
  image: nvcr.io/nvidia/pytorch:25.06-py3
  numNodes: 2
  framework:
    mpi:
      mpirunPath: /usr/local/mpi/bin/mpirun
      binary: /usr/local/bin/all_reduce_perf_mpi
      args: [-b, "8", -e, 8G, -f, "2"]
  env:
  - {name: NCCL_DEBUG, value: WARN}
