apiVersion: apps/v1
kind: Deployment
metadata:
  name: gantry
  namespace: {{ .Release.Namespace }}
  labels:
    app.kubernetes.io/name: gantry
spec:
  replicas: {{ .Values.replicas }}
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
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" }}
      {{- with index $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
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
        image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
        command: [/webhook]
        args:
        - --policy=/etc/gantry/policy.yaml
        {{- if .Values.audit }}
        - --audit
        {{- end }}
        {{- if .Values.catalogStatus }}
        - --catalog-status
        {{- end }}
        - --leader-elect
        - --cert-source={{ .Values.certSource }}
        {{- with .Values.issuer }}
        - {{ printf "--issuer=%s" . | quote }}
        {{- end }}
        {{- if .Values.clientCAConfigMap }}
        - --client-ca-file=/etc/gantry-clients/ca.crt
        {{- end }}
        {{- if .Values.observe }}
        - --observe
        {{- end }}
        env:
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        # Nine tenths of the limit, so that Go collects before the kernel kills.
        - name: GOMEMLIMIT
          value: {{ div (mul .Values.memoryMiB 9) 10 }}MiB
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
          requests:
            cpu: {{ .Values.cpuRequest | quote }}
            memory: {{ .Values.memoryMiB }}Mi
          limits:
            memory: {{ .Values.memoryMiB }}Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - {name: policy, mountPath: /etc/gantry, readOnly: true}
        - {name: registry, mountPath: /etc/gantry-registry, readOnly: true}
        {{- if .Values.clientCAConfigMap }}
        - {name: clients, mountPath: /etc/gantry-clients, readOnly: true}
        {{- end }}
      volumes:
      - name: policy
        configMap:
          name: gantry-policy
      # The credentials for image.pull and image.signature.
      - name: registry
        secret:
          secretName: {{ .Values.registrySecret | quote }}
          optional: true
          items:
          - {key: .dockerconfigjson, path: config.json}
      {{- with .Values.clientCAConfigMap }}
      - name: clients
        configMap:
          name: {{ . | quote }}
      {{- end }}
