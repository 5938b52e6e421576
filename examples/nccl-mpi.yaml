# NCCL's all-reduce test over MPI: a launcher starts one process for each GPU on two workers.
# The image needs mpirun, sshd and the test's binary.
apiVersion: nvcre.nvidia.com/v1alpha1
kind: Workflow
metadata:
  name: nccl-mpi
spec:
  orchestration:
    target:
      nodeSelector:
        example.com/pool: aws
    execution:
      timeoutPerJob: 30m
  jobTemplate:
    spec:
      workload:
        trainJob:
          runtimeRef: {kind: TrainingRuntime, name: mpi}
          trainer:
            command: [mpirun, all_reduce_perf, -b, "8", -e, 8G, -f, "2"]
            numNodes: 2
            numProcPerNode: 8
  dependencies:
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: TrainingRuntime
    metadata:
      name: mpi
    spec:
      mlPolicy:
        mpi: {mpiImplementation: OpenMPI, sshAuthMountPath: /root/.ssh}
      template:
        spec:
          network: {publishNotReadyAddresses: true}
          # The workers never end by themselves.
          successPolicy: {operator: All, targetReplicatedJobs: [launcher]}
          replicatedJobs:
          - name: node
            template:
              spec:
                template:
                  spec:
                    containers:
                    - name: node
                      image: ghcr.io/example/nccl-tests:2.16.4
                      command: [/usr/sbin/sshd, -De]
                      resources:
                        limits: {nvidia.com/gpu: 8}
          # The trainer's settings go to the job with this label. It asks for no GPU.
          - name: launcher
            dependsOn: [{name: node, status: Ready}]
            template:
              metadata:
                labels:
                  trainer.kubeflow.org/trainjob-ancestor-step: trainer
              spec:
                template:
                  spec:
                    containers:
                    - name: node
                      image: ghcr.io/example/nccl-tests:2.16.4
