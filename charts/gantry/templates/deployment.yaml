{{- /* An upgrade with --reuse-values has none of the newer values. */}}
{{- $webhookPort := int (.Values.webhookPort | default 9443) }}
{{- $metricsPort := int (.Values.metricsPort | default 8080) }}
{{- $healthPort := int (.Values.healthPort | default 8081) }}
{{- $timeout := int (dig "timeoutSeconds" 10 (.Values.webhooks | default dict)) }}
{{- $resources := fromJson (include "gantry.resources" .) }}
{{- $memory := toString $resources.limits.memory -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gantry
  namespace: {{ .Release.Namespace }}
  labels: {{ include "gantry.labels" (list .Values.commonLabels) }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate:
      {{- if and .Values.hostNetwork (gt (int .Values.replicas) 1) }}
      # A new pod may need the old one's ports.
      maxUnavailable: 1
      {{- else }}
      maxUnavailable: 0
      {{- end }}
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: gantry
  template:
    metadata:
      labels: {{ include "gantry.labels" (list .Values.podLabels .Values.commonLabels) }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: gantry
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "affinity" "tolerations" "priorityClassName" }}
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
        image: {{ include "gantry.image" . | quote }}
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
        - --secret-paths
        - --cert-source={{ .Values.certSource }}
        {{- if eq .Values.certSource "files" }}
        - --cert-dir=/etc/gantry-serving
        {{- end }}
        {{- with .Values.issuer }}
        - {{ printf "--issuer=%s" . | quote }}
        {{- end }}
        {{- if .Values.clientCAConfigMap }}
        - --client-ca-file=/etc/gantry-clients/ca.crt
        {{- end }}
        {{- if .Values.observe }}
        - --observe
        {{- end }}
        {{- if ne $webhookPort 9443 }}
        - --webhook-bind-address=:{{ $webhookPort }}
        {{- end }}
        {{- if ne $metricsPort 8080 }}
        - --metrics-bind-address=:{{ $metricsPort }}
        {{- end }}
        {{- if ne $healthPort 8081 }}
        - --health-probe-bind-address=:{{ $healthPort }}
        {{- end }}
        {{- if ne $timeout 10 }}
        - --webhook-timeout={{ $timeout }}s
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ quote . }}
        {{- end }}
        env:
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        # Nine tenths of the limit, so that Go collects before the kernel kills.
        - name: GOMEMLIMIT
          {{- if regexMatch "^[0-9]+[MG]i$" $memory }}
          value: {{ div (mul (regexFind "[0-9]+" $memory) (ternary 1024 1 (hasSuffix "Gi" $memory)) 9) 10 }}MiB
          {{- else }}
          valueFrom:
            resourceFieldRef: {resource: limits.memory}
          {{- end }}
        - name: DOCKER_CONFIG
          value: /etc/gantry-registry
        {{- range .Values.extraEnv }}
        - {{ toJson . }}
        {{- end }}
        ports:
        - {name: webhook, containerPort: {{ $webhookPort }} }
        - {name: metrics, containerPort: {{ $metricsPort }} }
        - {name: health, containerPort: {{ $healthPort }} }
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 2
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          periodSeconds: 10
          timeoutSeconds: 5
        resources: {{ toJson $resources }}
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
        {{- if eq .Values.certSource "files" }}
        - {name: serving, mountPath: /etc/gantry-serving, readOnly: true}
        {{- end }}
        {{- range .Values.extraVolumeMounts }}
        - {{ toJson . }}
        {{- end }}
      volumes:
      - name: policy
        configMap:
          name: gantry-policy
      # The credentials for image.pull and image.signature.
      - name: registry
        secret:
          secretName: {{ .Values.registrySecret | default "gantry-registry" | quote }}
          optional: true
          items:
          - {key: .dockerconfigjson, path: config.json}
      {{- with .Values.clientCAConfigMap }}
      - name: clients
        configMap:
          name: {{ . | quote }}
      {{- end }}
      {{- if eq .Values.certSource "files" }}
      - name: serving
        secret:
          secretName: {{ .Values.certSecret | default "gantry-serving-cert" | quote }}
      {{- end }}
      {{- range .Values.extraVolumes }}
      - {{ toJson . }}
      {{- end }}
