apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: gantry-nodes
  namespace: gantry-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: gantry-nodes
  template:
    metadata:
      labels:
        app.kubernetes.io/name: gantry-nodes
    spec:
      serviceAccountName: gantry-nodes
      # NVIDIA's runtime puts nvidia-smi in the containers, and reserves no GPU for them.
      runtimeClassName: nvidia
      nodeSelector:
        nvidia.com/gpu.present: "true"
      tolerations:
      - operator: Exists
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - &tool
        name: label
        image: ghcr.io/gantry-admission/gantry-nodes:0.1.0
        command: [/gantry, nodes, label, $(NODE_NAME), --interval=5m]
        env:
        - name: NODE_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        - {name: NVIDIA_VISIBLE_DEVICES, value: all}
        - {name: NVIDIA_DRIVER_CAPABILITIES, value: utility}
        resources:
          requests: {cpu: 5m, memory: 64Mi}
          limits: {memory: 128Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
      - <<: *tool
        name: advertise
        command: [/gantry, nodes, advertise, $(NODE_NAME), --interval=5m]
