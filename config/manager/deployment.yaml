apiVersion: apps/v1
kind: Deployment
metadata:
  name: gantry
  namespace: gantry-system
  labels:
    app.kubernetes.io/name: gantry
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: gantry
  template:
    metadata:
      labels:
        app.kubernetes.io/name: gantry
    spec:
      serviceAccountName: gantry
      # The shutdown delay and the longest review fit in this.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: gantry
      containers:
      - name: webhook
        image: ghcr.io/gantry-admission/gantry:0.1.0
        command: [/webhook]
        args:
        - --policy=/etc/gantry/policy.yaml
        - --audit
        - --leader-elect
        - --secret-paths
        env:
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        # Nine tenths of the limit, so that Go collects before the kernel kills.
        - name: GOMEMLIMIT
          value: 460MiB
        - name: DOCKER_CONFIG
          value: /etc/gantry-registry
        ports:
        - {name: webhook, containerPort: 9443}
        - {name: metrics, containerPort: 8080}
        - {name: health, containerPort: 8081}
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 2
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          periodSeconds: 10
          timeoutSeconds: 5
        resources:
          requests: {cpu: 100m, memory: 512Mi}
          limits: {memory: 512Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - {name: policy, mountPath: /etc/gantry, readOnly: true}
        - {name: registry, mountPath: /etc/gantry-registry, readOnly: true}
      volumes:
      - name: policy
        configMap:
          name: gantry-policy
      # The credentials for image.pull and image.signature.
      - name: registry
        secret:
          secretName: gantry-registry
          optional: true
          items:
          - {key: .dockerconfigjson, path: config.json}
