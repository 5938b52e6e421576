image:
  repository: ghcr.io/gantry-admission/gantry
  # The chart's appVersion if empty.
  tag: ""
  # sha256:..., in place of the tag.
  digest: ""
imagePullSecrets: []

replicas: 2
cpuRequest: 100m
# The request and the limit. Go's own limit is nine tenths of it.
memoryMiB: 512
# Requests and limits that replace those two.
resources: {}
nodeSelector: {}
affinity: {}
tolerations: []
priorityClassName: ""
podLabels: {}
podAnnotations: {}
# Labels of every object.
commonLabels: {}
extraArgs: []
# Such as OTEL_EXPORTER_OTLP_ENDPOINT, or HTTPS_PROXY for calls to registries.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# For an API server that cannot reach pods, as on EKS with an overlay network. All three ports are then the node's.
hostNetwork: false
# A private GKE cluster's firewall lets only 443 and 10250 through.
webhookPort: 9443
metricsPort: 8080
healthPort: 8081
networkPolicy:
  enabled: true
# The addresses of the API servers. If empty, any address may reach the webhook port, where only the API server is answered.
apiServerCIDRs: []

webhooks:
  # Ignore admits unchecked while Gantry is down. Deletes and the controller's creates always do.
  failurePolicy: Fail
  timeoutSeconds: 10
  # Objects in other namespaces are not judged. Templates have none, and always are.
  namespaceSelector: {}

# self-signed, cert-manager or files.
certSource: self-signed
# For cert-manager: NAME or ClusterIssuer/NAME, in place of Gantry's own CA.
issuer: ""
# For files: a TLS Secret for gantry.NAMESPACE.svc, and the PEM of its CA. Set that with --set-file.
certSecret: gantry-serving-cert
caBundle: ""
# A ConfigMap whose ca.crt signs the API server's client certificate. Others are then refused.
clientCAConfigMap: ""

# Say what would be denied, but deny nothing, change no spec, and fail open. To enforce in some namespaces, set policy.enforce.
observe: false
audit: true
# Keep the status of templates current.
catalogStatus: false
# Let Gantry read Secrets, to tell whether those that a run names exist.
readSecrets: false
trainer:
  # Judge Kubeflow Trainer's TrainJobs and runtimes too.
  enabled: false
workloads:
  # Judge the Jobs, Deployments and other workloads that ask for an accelerator. Their webhooks fail open after 3 seconds.
  enabled: false
  # Such as [Job, JobSet]. All of them if empty.
  kinds: []
serviceMonitor:
  enabled: false
  labels: {}

# The policy file, without apiVersion and kind. Its controller.users also go into the
# webhooks' match conditions, and Gantry may dry-run its preflight.kinds.
policy: {}
# Further RBAC rules, for a kind of preflight.kinds whose plural is irregular.
extraRules: []
# The JSON of a Sigstore trusted root, which the policy names as images.trustedRoot: trusted_root.json. Set it with --set-file.
trustedRoot: ""
# A Secret of type kubernetes.io/dockerconfigjson, for image.pull and image.signature. It need not exist.
registrySecret: gantry-registry
