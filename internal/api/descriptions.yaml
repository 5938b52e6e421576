# What the fields mean, by kind and path. `make generate` puts these into the CRDs of config/crd,
# and makes docs/workflow-fields.md of the Workflow's. A path leaves out the indexes of lists.
Workflow:
- {path: "", text: "Runs one job on each group of a set of GPU nodes, with overrides for each platform and GPU."}
- {path: spec, text: "What runs, where, and what differs by hardware."}
- {path: spec.orchestration, text: "Where and how often the job runs."}
- {path: spec.orchestration.target, text: "Which nodes. A node must pass every filter, and have the label `nvidia.com/gpu.present=true`. Without it, all GPU nodes."}
- {path: spec.orchestration.target.nodeSelector, text: "Labels that a node must have."}
- {path: spec.orchestration.target.matchExpressions, text: "Requirements on labels, with `In`, `NotIn`, `Exists` or `DoesNotExist`."}
- {path: spec.orchestration.target.nodeNames, text: "Names of nodes."}
- {path: spec.orchestration.target.taintSelectors, text: "Taints that a node must have, each a `key` with any `value` and `effect`. The pods tolerate them."}
- {path: spec.orchestration.placement, text: "`Pinned`, the default, splits the nodes into groups of `numNodes` and ties one job to each, so that every node is tested. `Unpinned` runs one job where the scheduler puts it."}
- {path: spec.orchestration.topology, text: "Groups the nodes by rack or NVLink domain."}
- {path: spec.orchestration.topology.topologyKey, text: "The node label whose values are the domains. Every node of a Pinned run needs it."}
- {path: spec.orchestration.topology.strictDomain, text: "Keeps each group within one domain. Not with `Unpinned`."}
- {path: spec.orchestration.diagnose, text: "Runs smaller and smaller groups, to find the nodes that cause a failure. Not with `Unpinned`."}
- {path: spec.orchestration.execution, text: "Bounds on the jobs."}
- {path: spec.orchestration.execution.maxConcurrent, text: "How many jobs run at once. 0 is no limit."}
- {path: spec.orchestration.execution.timeoutPerJob, text: "How long a job may take, such as `90m`."}
- {path: spec.orchestration.execution.retryFailedGroups, text: "How often a group that fails is run again."}
- {path: spec.orchestration.iterations, text: "How often all groups are run. The default is 1."}
- {path: spec.jobTemplate, text: "The job that each group of nodes runs."}
- {path: spec.jobTemplate.spec, text: "The job's settings. The paths of a `jobTemplatePatch` start here, as `/spec`."}
- {path: spec.jobTemplate.spec.workload, text: "What runs. It cannot change once the Workflow exists."}
- {path: spec.jobTemplate.spec.workload.trainJob, text: "The spec of a Kubeflow TrainJob."}
- {path: spec.jobTemplate.spec.workload.trainJob.runtimeRef, text: "The runtime, which holds the pod templates."}
- {path: spec.jobTemplate.spec.workload.trainJob.runtimeRef.name, text: "Its name, in `dependencies` or in the cluster."}
- {path: spec.jobTemplate.spec.workload.trainJob.runtimeRef.kind, text: "`ClusterTrainingRuntime` by default. One in `dependencies` needs `TrainingRuntime`."}
- {path: spec.jobTemplate.spec.workload.trainJob.trainer, text: "Settings of the runtime's container `node`."}
- {path: spec.jobTemplate.spec.workload.trainJob.trainer.image, text: "Its image."}
- {path: spec.jobTemplate.spec.workload.trainJob.trainer.command, text: "Its command."}
- {path: spec.jobTemplate.spec.workload.trainJob.trainer.args, text: "Its arguments."}
- {path: spec.jobTemplate.spec.workload.trainJob.trainer.env, text: "Its variables. Trainer sets `PET_NNODES` and the like itself."}
- {path: spec.jobTemplate.spec.workload.trainJob.trainer.numNodes, text: "Nodes in one job. The Workflow controller needs it."}
- {path: spec.jobTemplate.spec.workload.trainJob.trainer.numProcPerNode, text: "Processes on each node, as a rule one for each GPU."}
- {path: spec.jobTemplate.spec.workload.trainJob.trainer.resourcesPerNode, text: "Requests and limits of each pod, such as `nvidia.com/gpu`."}
- {path: spec.jobTemplate.spec.workload.trainJob.initializer, text: "Downloads a dataset or a model before training."}
- {path: spec.jobTemplate.spec.workload.trainJob.runtimePatches, text: "Changes to the runtime's pods for this job, such as volumes."}
- {path: spec.jobTemplate.spec.workloadMetadata, text: "`labels` of the TrainJob, such as Kueue's `kueue.x-k8s.io/queue-name`. They cannot change."}
- {path: spec.jobTemplate.spec.nodeHealthMonitor, text: "A `cel.expression` on a node that fails the job. It cannot change."}
- {path: spec.jobTemplate.spec.checkpoint, text: "Restarts a job from the claim `pvcName`, which must be a dependency, up to `maxRestarts` times."}
- {path: spec.jobTemplate.spec.bandwidthMeasurement, text: "Reads `busBandwidthGBps` and `algBandwidthGBps` from the logs, by the LogProfile `logProfileRef`. It cannot change."}
- {path: spec.jobTemplate.spec.goodputMeasurement, text: "Reads `goodputRatio`, `avgTFLOPsPerGPU` and `avgStepTimeSec` in the same way. It cannot change."}
- {path: spec.jobTemplate.spec.thresholds, text: "For each measured figure, CEL that must hold, such as `value >= 300`."}
- {path: spec.jobTemplate.spec.measurementTimeout, text: "How long to wait for the figures."}
- {path: spec.jobTemplate.spec.stallMultiplier, text: "How many times its usual step a job may go without progress."}
- {path: spec.jobTemplate.spec.startupStallTimeoutSeconds, text: "How long a job may take to show its first progress. The default is 1200."}
- {path: spec.jobTemplate.spec.schedulingStallGraceSeconds, text: "How long its pods may wait for nodes. The default is 300."}
- {path: spec.jobTemplate.spec.componentResults, text: "Which container reports results."}
- {path: spec.dependencies, text: "Whole objects that are created before the job: TrainingRuntimes, ConfigMaps, PersistentVolumeClaims, ResourceClaimTemplates and ComputeDomains."}
- {path: spec.overrides, text: "Changes for some hardware. Each that matches is applied, in order."}
- {path: spec.overrides.when, text: "Conditions on the target nodes, which must all hold. `{}` always matches."}
- {path: spec.overrides.when.platform, text: "`equals`, `in` or `notIn`, with names such as `aws`, `gcp`, `azure`, `oci` and `onprem`."}
- {path: spec.overrides.when.gpuArchitecture, text: "The same, with names such as `h100` and `gb200`."}
- {path: spec.overrides.when.fabric, text: "The same, for the network between the nodes, such as `efa`."}
- {path: spec.overrides.when.topology, text: "A `mode` of `simple` or `topology`, and a `domainCount` with `equals`, `greaterThan` or `lessThan`."}
- {path: spec.overrides.when.expression, text: "CEL over `platform`, `gpuArchitecture`, `workloadKind`, `topologyMode` and `domainCount`."}
- {path: spec.overrides.jobTemplate, text: "Merged into `spec.jobTemplate`. A list is replaced whole, `env` too."}
- {path: spec.overrides.jobTemplatePatch, text: "A JSON patch of `spec.jobTemplate`, with paths such as `/spec/workload/trainJob/trainer/env/-`."}
- {path: spec.overrides.dependencies, text: "Merged into the dependency of the same kind and name, or added."}
- {path: spec.overrides.orchestration, text: "Each field replaces that of `spec.orchestration` whole."}
- {path: spec.validation, text: "Thresholds for the Workflow as a whole, in `performance.thresholds.thresholds`."}
- {path: spec.gangScheduler, text: "The `schedulerName` and `queue` of a scheduler that starts all pods together, such as KAI. It cannot change."}
- {path: spec.namespace, text: "Has no effect. All is created in the Workflow's own namespace."}
WorkloadRun:
- {path: "", text: "Runs your own image on GPU nodes. Its controller makes a Workflow of it, and its spec cannot change."}
- {path: spec.image, text: "The image to run."}
- {path: spec.numNodes, text: "Nodes in one job."}
- {path: spec.gpusPerNode, text: "GPUs for each pod. The default goes by the hardware."}
- {path: spec.framework, text: "How it is started: one of `torch`, `mpi` and `exec`."}
- {path: spec.target, text: "Which nodes, as in a Workflow."}
- {path: spec.overrides, text: "Changes for some hardware, as in a Workflow."}
Certification:
- {path: "", text: "Runs tests from NVIDIA's catalog on GPU nodes, one Workflow for each. Its spec cannot change."}
- {path: spec.target, text: "Which nodes, as in a Workflow."}
- {path: spec.categories, text: "The tests, each a `domain` and a `variant`. They run one after another."}
TrainJob:
- {path: "", text: "One distributed run of Kubeflow Trainer."}
- {path: spec.runtimeRef, text: "The runtime, which holds the pod templates."}
- {path: spec.trainer, text: "The image, command, size and resources of the run."}
TrainingRuntime: &runtime
- {path: "", text: "Pod templates that TrainJobs share."}
- {path: spec.mlPolicy, text: "The framework that Trainer sets up, such as `torch` or `mpi`."}
- {path: spec.template, text: "A JobSet. Its job with the label `trainer.kubeflow.org/trainjob-ancestor-step: trainer` gets the TrainJob's settings."}
ClusterTrainingRuntime: *runtime
EngramTemplate: &template
- {path: "", text: "A reusable component of bobrapet: an image, and the settings that its instances give."}
- {path: spec.version, text: "A semantic version. Raise the major one for a change that breaks instances."}
- {path: spec.image, text: "The image that instances run."}
- {path: spec.supportedModes, text: "How it can run: `job`, `deployment` or `statefulset`."}
- {path: spec.configSchema, text: "A JSON Schema of an instance's `with`."}
- {path: spec.secretSchema, text: "The secrets that an instance names, by key."}
ImpulseTemplate: *template
Engram: &instance
- {path: "", text: "One use of a template, with its settings."}
- {path: spec.templateRef, text: "The template's `name`, and any `version` that it must have."}
- {path: spec.with, text: "Settings that meet the template's `configSchema`."}
- {path: spec.secrets, text: "The name of a Secret for each key of the template's `secretSchema`."}
Impulse: *instance
