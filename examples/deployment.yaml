# A server on every GPU of the sandbox's pool "aws". An update stops one replica before it starts the next.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: serve
spec:
  replicas: 4
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels: {app: serve}
  template:
    metadata:
      labels: {app: serve}
    spec:
      nodeSelector: {example.com/pool: aws}
      containers:
      - name: server
        image: nvcr.io/nvidia/tritonserver:25.06-py3
        resources:
          limits: {nvidia.com/gpu: 8}
