# A gang of two pods, each with a whole node's GPUs. The webhook judges it where config/workloads is installed.
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: trainer
        image: nvcr.io/nvidia/pytorch:25.06-py3
        command: [torchrun, train.py]
        resources:
          limits: {nvidia.com/gpu: 8}
