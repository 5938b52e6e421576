image:
  repository: ghcr.io/gantry-admission/gantry
  # The chart's appVersion if empty.
  tag: ""
imagePullSecrets: []

replicas: 2
cpuRequest: 100m
# The request and the limit. Go's own limit is nine tenths of it.
memoryMiB: 512
nodeSelector: {}
tolerations: []
priorityClassName: ""

# self-signed or cert-manager.
certSource: self-signed
# For cert-manager: NAME or ClusterIssuer/NAME, in place of Gantry's own CA.
issuer: ""
# A ConfigMap whose ca.crt signs the API server's client certificate. Others are then refused.
clientCAConfigMap: ""
# The addresses of the API servers. If empty, any address may reach the webhook port.
apiServerCIDRs: []

# Deny nothing, change no spec, and fail open.
observe: false
audit: true
# Leave this off where bobrapet's controller runs.
catalogStatus: false
# Let Gantry read Secrets, to tell whether those that a run names exist.
readSecrets: false
trainer:
  # Judge Kubeflow Trainer's TrainJobs and runtimes too.
  enabled: false
# The policy file, without apiVersion and kind.
policy: {}
# The JSON of a Sigstore trusted root, which the policy names as images.trustedRoot: trusted_root.json. Set it with --set-file.
trustedRoot: ""
# A Secret of type kubernetes.io/dockerconfigjson, for image.pull and image.signature. It need not exist.
registrySecret: gantry-registry
