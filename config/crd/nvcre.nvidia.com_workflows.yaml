apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: workflows.nvcre.nvidia.com
spec:
  group: nvcre.nvidia.com
  names:
    kind: Workflow
    listKind: WorkflowList
    plural: workflows
    singular: workflow
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Runs one job on each group of a set of GPU nodes, with overrides
          for each platform and GPU.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What runs, where, and what differs by hardware.
            properties:
              dependencies:
                description: 'Whole objects that are created before the job: TrainingRuntimes,
                  ConfigMaps, PersistentVolumeClaims, ResourceClaimTemplates and ComputeDomains.'
                items:
                  properties:
                    when:
                      properties:
                        config:
                          x-kubernetes-preserve-unknown-fields: true
                        expression:
                          type: string
                        fabric:
                          properties:
                            equals:
                              type: string
                            in:
                              items:
                                type: string
                              type: array
                            notIn:
                              items:
                                type: string
                              type: array
                          type: object
                        gpuArchitecture:
                          properties:
                            equals:
                              type: string
                            in:
                              items:
                                type: string
                              type: array
                            notIn:
                              items:
                                type: string
                              type: array
                          type: object
                        platform:
                          properties:
                            equals:
                              type: string
                            in:
                              items:
                                type: string
                              type: array
                            notIn:
                              items:
                                type: string
                              type: array
                          type: object
                        topology:
                          properties:
                            domainCount:
                              properties:
                                equals:
                                  type: integer
                                greaterThan:
                                  type: integer
                                lessThan:
                                  type: integer
                              type: object
                            mode:
                              type: string
                          type: object
                        workloadKind:
                          type: string
                      type: object
                  type: object
                  x-kubernetes-embedded-resource: true
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              gangScheduler:
                description: The `schedulerName` and `queue` of a scheduler that starts
                  all pods together, such as KAI. It cannot change.
                properties:
                  queue:
                    maxLength: 63
                    type: string
                  queueLabelKey:
                    maxLength: 317
                    type: string
                  schedulerName:
                    minLength: 1
                    type: string
                required:
                - schedulerName
                type: object
                x-kubernetes-validations:
                - message: gangScheduler is immutable
                  rule: self == oldSelf
              jobTemplate:
                description: The job that each group of nodes runs.
                properties:
                  metadata:
                    type: object
                  spec:
                    description: The job's settings. The paths of a `jobTemplatePatch`
                      start here, as `/spec`.
                    properties:
                      bandwidthMeasurement:
                        description: Reads `busBandwidthGBps` and `algBandwidthGBps`
                          from the logs, by the LogProfile `logProfileRef`. It cannot
                          change.
                        properties:
                          logProfileRef:
                            type: string
                          sampleInterval:
                            type: string
                          testType:
                            type: string
                        required:
                        - logProfileRef
                        type: object
                        x-kubernetes-validations:
                        - message: bandwidthMeasurement is immutable
                          rule: self == oldSelf
                      checkpoint:
                        description: Restarts a job from the claim `pvcName`, which
                          must be a dependency, up to `maxRestarts` times.
                        properties:
                          maxRestarts:
                            format: int32
                            type: integer
                          pvcName:
                            type: string
                        required:
                        - pvcName
                        type: object
                      componentResults:
                        description: Which container reports results.
                        properties:
                          containerName:
                            maxLength: 63
                            type: string
                          producer:
                            maxLength: 63
                            type: string
                          replicatedJobName:
                            maxLength: 63
                            type: string
                        required:
                        - producer
                        type: object
                      goodputMeasurement:
                        description: Reads `goodputRatio`, `avgTFLOPsPerGPU` and `avgStepTimeSec`
                          in the same way. It cannot change.
                        properties:
                          logProfileRef:
                            type: string
                          sampleInterval:
                            type: string
                        required:
                        - logProfileRef
                        type: object
                        x-kubernetes-validations:
                        - message: goodputMeasurement is immutable
                          rule: self == oldSelf
                      measurementTimeout:
                        description: How long to wait for the figures.
                        type: string
                      nodeHealthMonitor:
                        description: A `cel.expression` on a node that fails the job.
                          It cannot change.
                        properties:
                          cel:
                            properties:
                              expression:
                                maxLength: 2048
                                minLength: 1
                                type: string
                            required:
                            - expression
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: nodeHealthMonitor is immutable
                          rule: self == oldSelf
                      schedulingStallGraceSeconds:
                        description: How long its pods may wait for nodes. The default
                          is 300.
                        format: int32
                        minimum: 1
                        type: integer
                      stallMultiplier:
                        description: How many times its usual step a job may go without
                          progress.
                        format: int32
                        minimum: 1
                        type: integer
                      startupStallTimeoutSeconds:
                        description: How long a job may take to show its first progress.
                          The default is 1200.
                        format: int32
                        minimum: 1
                        type: integer
                      thresholds:
                        additionalProperties:
                          type: string
                        description: For each measured figure, CEL that must hold,
                          such as `value >= 300`.
                        type: object
                      workload:
                        description: What runs. It cannot change once the Workflow
                          exists.
                        maxProperties: 1
                        minProperties: 1
                        properties:
                          trainJob:
                            description: The spec of a Kubeflow TrainJob.
                            properties:
                              activeDeadlineSeconds:
                                format: int64
                                minimum: 1
                                type: integer
                              initializer:
                                description: Downloads a dataset or a model before
                                  training.
                                properties:
                                  dataset:
                                    properties:
                                      env:
                                        items:
                                          properties:
                                            name:
                                              type: string
                                            value:
                                              type: string
                                            valueFrom:
                                              properties:
                                                configMapKeyRef:
                                                  properties:
                                                    key:
                                                      type: string
                                                    name:
                                                      default: ""
                                                      type: string
                                                    optional:
                                                      type: boolean
                                                  required:
                                                  - key
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                fieldRef:
                                                  properties:
                                                    apiVersion:
                                                      type: string
                                                    fieldPath:
                                                      type: string
                                                  required:
                                                  - fieldPath
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                fileKeyRef:
                                                  properties:
                                                    key:
                                                      type: string
                                                    optional:
                                                      default: false
                                                      type: boolean
                                                    path:
                                                      type: string
                                                    volumeName:
                                                      type: string
                                                  required:
                                                  - key
                                                  - path
                                                  - volumeName
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                resourceFieldRef:
                                                  properties:
                                                    containerName:
                                                      type: string
                                                    divisor:
                                                      anyOf:
                                                      - type: integer
                                                      - type: string
                                                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                      x-kubernetes-int-or-string: true
                                                    resource:
                                                      type: string
                                                  required:
                                                  - resource
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                secretKeyRef:
                                                  properties:
                                                    key:
                                                      type: string
                                                    name:
                                                      default: ""
                                                      type: string
                                                    optional:
                                                      type: boolean
                                                  required:
                                                  - key
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                              type: object
                                          required:
                                          - name
                                          type: object
                                        maxItems: 128
                                        type: array
                                        x-kubernetes-list-map-keys:
                                        - name
                                        x-kubernetes-list-type: map
                                      secretRef:
                                        properties:
                                          name:
                                            default: ""
                                            type: string
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      storageUri:
                                        maxLength: 2048
                                        type: string
                                    type: object
                                  model:
                                    properties:
                                      env:
                                        items:
                                          properties:
                                            name:
                                              type: string
                                            value:
                                              type: string
                                            valueFrom:
                                              properties:
                                                configMapKeyRef:
                                                  properties:
                                                    key:
                                                      type: string
                                                    name:
                                                      default: ""
                                                      type: string
                                                    optional:
                                                      type: boolean
                                                  required:
                                                  - key
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                fieldRef:
                                                  properties:
                                                    apiVersion:
                                                      type: string
                                                    fieldPath:
                                                      type: string
                                                  required:
                                                  - fieldPath
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                fileKeyRef:
                                                  properties:
                                                    key:
                                                      type: string
                                                    optional:
                                                      default: false
                                                      type: boolean
                                                    path:
                                                      type: string
                                                    volumeName:
                                                      type: string
                                                  required:
                                                  - key
                                                  - path
                                                  - volumeName
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                resourceFieldRef:
                                                  properties:
                                                    containerName:
                                                      type: string
                                                    divisor:
                                                      anyOf:
                                                      - type: integer
                                                      - type: string
                                                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                      x-kubernetes-int-or-string: true
                                                    resource:
                                                      type: string
                                                  required:
                                                  - resource
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                secretKeyRef:
                                                  properties:
                                                    key:
                                                      type: string
                                                    name:
                                                      default: ""
                                                      type: string
                                                    optional:
                                                      type: boolean
                                                  required:
                                                  - key
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                              type: object
                                          required:
                                          - name
                                          type: object
                                        maxItems: 128
                                        type: array
                                        x-kubernetes-list-map-keys:
                                        - name
                                        x-kubernetes-list-type: map
                                      secretRef:
                                        properties:
                                          name:
                                            default: ""
                                            type: string
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      storageUri:
                                        maxLength: 2048
                                        type: string
                                    type: object
                                type: object
                              managedBy:
                                default: trainer.kubeflow.org/trainjob-controller
                                enum:
                                - trainer.kubeflow.org/trainjob-controller
                                - kueue.x-k8s.io/multikueue
                                type: string
                              runtimePatches:
                                description: Changes to the runtime's pods for this
                                  job, such as volumes.
                                items:
                                  properties:
                                    manager:
                                      maxLength: 253
                                      minLength: 1
                                      type: string
                                    time:
                                      format: date-time
                                      type: string
                                    trainingRuntimeSpec:
                                      properties:
                                        template:
                                          properties:
                                            metadata:
                                              properties:
                                                annotations:
                                                  additionalProperties:
                                                    type: string
                                                  type: object
                                                finalizers:
                                                  items:
                                                    type: string
                                                  type: array
                                                labels:
                                                  additionalProperties:
                                                    type: string
                                                  type: object
                                                name:
                                                  type: string
                                                namespace:
                                                  type: string
                                              type: object
                                            spec:
                                              properties:
                                                replicatedJobs:
                                                  items:
                                                    properties:
                                                      name:
                                                        maxLength: 253
                                                        minLength: 1
                                                        type: string
                                                      template:
                                                        properties:
                                                          metadata:
                                                            properties:
                                                              annotations:
                                                                additionalProperties:
                                                                  type: string
                                                                type: object
                                                              finalizers:
                                                                items:
                                                                  type: string
                                                                type: array
                                                              labels:
                                                                additionalProperties:
                                                                  type: string
                                                                type: object
                                                              name:
                                                                type: string
                                                              namespace:
                                                                type: string
                                                            type: object
                                                          spec:
                                                            properties:
                                                              template:
                                                                properties:
                                                                  metadata:
                                                                    properties:
                                                                      annotations:
                                                                        additionalProperties:
                                                                          type: string
                                                                        type: object
                                                                      finalizers:
                                                                        items:
                                                                          type: string
                                                                        type: array
                                                                      labels:
                                                                        additionalProperties:
                                                                          type: string
                                                                        type: object
                                                                      name:
                                                                        type: string
                                                                      namespace:
                                                                        type: string
                                                                    type: object
                                                                  spec:
                                                                    properties:
                                                                      affinity:
                                                                        properties:
                                                                          nodeAffinity:
                                                                            properties:
                                                                              preferredDuringSchedulingIgnoredDuringExecution:
                                                                                items:
                                                                                  properties:
                                                                                    preference:
                                                                                      properties:
                                                                                        matchExpressions:
                                                                                          items:
                                                                                            properties:
                                                                                              key:
                                                                                                type: string
                                                                                              operator:
                                                                                                type: string
                                                                                              values:
                                                                                                items:
                                                                                                  type: string
                                                                                                type: array
                                                                                                x-kubernetes-list-type: atomic
                                                                                            required:
                                                                                            - key
                                                                                            - operator
                                                                                            type: object
                                                                                          type: array
                                                                                          x-kubernetes-list-type: atomic
                                                                                        matchFields:
                                                                                          items:
                                                                                            properties:
                                                                                              key:
                                                                                                type: string
                                                                                              operator:
                                                                                                type: string
                                                                                              values:
                                                                                                items:
                                                                                                  type: string
                                                                                                type: array
                                                                                                x-kubernetes-list-type: atomic
                                                                                            required:
                                                                                            - key
                                                                                            - operator
                                                                                            type: object
                                                                                          type: array
                                                                                          x-kubernetes-list-type: atomic
                                                                                      type: object
                                                                                      x-kubernetes-map-type: atomic
                                                                                    weight:
                                                                                      format: int32
                                                                                      type: integer
                                                                                  required:
                                                                                  - preference
                                                                                  - weight
                                                                                  type: object
                                                                                type: array
                                                                                x-kubernetes-list-type: atomic
                                                                              requiredDuringSchedulingIgnoredDuringExecution:
                                                                                properties:
                                                                                  nodeSelectorTerms:
                                                                                    items:
                                                                                      properties:
                                                                                        matchExpressions:
                                                                                          items:
                                                                                            properties:
                                                                                              key:
                                                                                                type: string
                                                                                              operator:
                                                                                                type: string
                                                                                              values:
                                                                                                items:
                                                                                                  type: string
                                                                                                type: array
                                                                                                x-kubernetes-list-type: atomic
                                                                                            required:
                                                                                            - key
                                                                                            - operator
                                                                                            type: object
                                                                                          type: array
                                                                                          x-kubernetes-list-type: atomic
                                                                                        matchFields:
                                                                                          items:
                                                                                            properties:
                                                                                              key:
                                                                                                type: string
                                                                                              operator:
                                                                                                type: string
                                                                                              values:
                                                                                                items:
                                                                                                  type: string
                                                                                                type: array
                                                                                                x-kubernetes-list-type: atomic
                                                                                            required:
                                                                                            - key
                                                                                            - operator
                                                                                            type: object
                                                                                          type: array
                                                                                          x-kubernetes-list-type: atomic
                                                                                      type: object
                                                                                      x-kubernetes-map-type: atomic
                                                                                    type: array
                                                                                    x-kubernetes-list-type: atomic
                                                                                required:
                                                                                - nodeSelectorTerms
                                                                                type: object
                                                                                x-kubernetes-map-type: atomic
                                                                            type: object
                                                                          podAffinity:
                                                                            properties:
                                                                              preferredDuringSchedulingIgnoredDuringExecution:
                                                                                items:
                                                                                  properties:
                                                                                    podAffinityTerm:
                                                                                      properties:
                                                                                        labelSelector:
                                                                                          properties:
                                                                                            matchExpressions:
                                                                                              items:
                                                                                                properties:
                                                                                                  key:
                                                                                                    type: string
                                                                                                  operator:
                                                                                                    type: string
                                                                                                  values:
                                                                                                    items:
                                                                                                      type: string
                                                                                                    type: array
                                                                                                    x-kubernetes-list-type: atomic
                                                                                                required:
                                                                                                - key
                                                                                                - operator
                                                                                                type: object
                                                                                              type: array
                                                                                              x-kubernetes-list-type: atomic
                                                                                            matchLabels:
                                                                                              additionalProperties:
                                                                                                type: string
                                                                                              type: object
                                                                                          type: object
                                                                                          x-kubernetes-map-type: atomic
                                                                                        matchLabelKeys:
                                                                                          items:
                                                                                            type: string
                                                                                          type: array
                                                                                          x-kubernetes-list-type: atomic
                                                                                        mismatchLabelKeys:
                                                                                          items:
                                                                                            type: string
                                                                                          type: array
                                                                                          x-kubernetes-list-type: atomic
                                                                                        namespaceSelector:
                                                                                          properties:
                                                                                            matchExpressions:
                                                                                              items:
                                                                                                properties:
                                                                                                  key:
                                                                                                    type: string
                                                                                                  operator:
                                                                                                    type: string
                                                                                                  values:
                                                                                                    items:
                                                                                                      type: string
                                                                                                    type: array
                                                                                                    x-kubernetes-list-type: atomic
                                                                                                required:
                                                                                                - key
                                                                                                - operator
                                                                                                type: object
                                                                                              type: array
                                                                                              x-kubernetes-list-type: atomic
                                                                                            matchLabels:
                                                                                              additionalProperties:
                                                                                                type: string
                                                                                              type: object
                                                                                          type: object
                                                                                          x-kubernetes-map-type: atomic
                                                                                        namespaces:
                                                                                          items:
                                                                                            type: string
                                                                                          type: array
                                                                                          x-kubernetes-list-type: atomic
                                                                                        topologyKey:
                                                                                          type: string
                                                                                      required:
                                                                                      - topologyKey
                                                                                      type: object
                                                                                    weight:
                                                                                      format: int32
                                                                                      type: integer
                                                                                  required:
                                                                                  - podAffinityTerm
                                                                                  - weight
                                                                                  type: object
                                                                                type: array
                                                                                x-kubernetes-list-type: atomic
                                                                              requiredDuringSchedulingIgnoredDuringExecution:
                                                                                items:
                                                                                  properties:
                                                                                    labelSelector:
                                                                                      properties:
                                                                                        matchExpressions:
                                                                                          items:
                                                                                            properties:
                                                                                              key:
                                                                                                type: string
                                                                                              operator:
                                                                                                type: string
                                                                                              values:
                                                                                                items:
                                                                                                  type: string
                                                                                                type: array
                                                                                                x-kubernetes-list-type: atomic
                                                                                            required:
                                                                                            - key
                                                                                            - operator
                                                                                            type: object
                                                                                          type: array
                                                                                          x-kubernetes-list-type: atomic
                                                                                        matchLabels:
                                                                                          additionalProperties:
                                                                                            type: string
                                                                                          type: object
                                                                                      type: object
                                                                                      x-kubernetes-map-type: atomic
                                                                                    matchLabelKeys:
                                                                                      items:
                                                                                        type: string
                                                                                      type: array
                                                                                      x-kubernetes-list-type: atomic
                                                                                    mismatchLabelKeys:
                                                                                      items:
                                                                                        type: string
                                                                                      type: array
                                                                                      x-kubernetes-list-type: atomic
                                                                                    namespaceSelector:
                                                                                      properties:
                                                                                        matchExpressions:
                                                                                          items:
                                                                                            properties:
                                                                                              key:
                                                                                                type: string
                                                                                              operator:
                                                                                                type: string
                                                                                              values:
                                                                                                items:
                                                                                                  type: string
                                                                                                type: array
                                                                                                x-kubernetes-list-type: atomic
                                                                                            required:
                                                                                            - key
                                                                                            - operator
                                                                                            type: object
                                                                                          type: array
                                                                                          x-kubernetes-list-type: atomic
                                                                                        matchLabels:
                                                                                          additionalProperties:
                                                                                            type: string
                                                                                          type: object
                                                                                      type: object
                                                                                      x-kubernetes-map-type: atomic
                                                                                    namespaces:
                                                                                      items:
                                                                                        type: string
                                                                                      type: array
                                                                                      x-kubernetes-list-type: atomic
                                                                                    topologyKey:
                                                                                      type: string
                                                                                  required:
                                                                                  - topologyKey
                                                                                  type: object
                                                                                type: array
                                                                                x-kubernetes-list-type: atomic
                                                                            type: object
                                                                          podAntiAffinity:
                                                                            properties:
                                                                              preferredDuringSchedulingIgnoredDuringExecution:
                                                                                items:
                                                                                  properties:
                                                                                    podAffinityTerm:
                                                                                      properties:
                                                                                        labelSelector:
                                                                                          properties:
                                                                                            matchExpressions:
                                                                                              items:
                                                                                                properties:
                                                                                                  key:
                                                                                                    type: string
                                                                                                  operator:
                                                                                                    type: string
                                                                                                  values:
                                                                                                    items:
                                                                                                      type: string
                                                                                                    type: array
                                                                                                    x-kubernetes-list-type: atomic
                                                                                                required:
                                                                                                - key
                                                                                                - operator
                                                                                                type: object
                                                                                              type: array
                                                                                              x-kubernetes-list-type: atomic
                                                                                            matchLabels:
                                                                                              additionalProperties:
                                                                                                type: string
                                                                                              type: object
                                                                                          type: object
                                                                                          x-kubernetes-map-type: atomic
                                                                                        matchLabelKeys:
                                                                                          items:
                                                                                            type: string
                                                                                          type: array
                                                                                          x-kubernetes-list-type: atomic
                                                                                        mismatchLabelKeys:
                                                                                          items:
                                                                                            type: string
                                                                                          type: array
                                                                                          x-kubernetes-list-type: atomic
                                                                                        namespaceSelector:
                                                                                          properties:
                                                                                            matchExpressions:
                                                                                              items:
                                                                                                properties:
                                                                                                  key:
                                                                                                    type: string
                                                                                                  operator:
                                                                                                    type: string
                                                                                                  values:
                                                                                                    items:
                                                                                                      type: string
                                                                                                    type: array
                                                                                                    x-kubernetes-list-type: atomic
                                                                                                required:
                                                                                                - key
                                                                                                - operator
                                                                                                type: object
                                                                                              type: array
                                                                                              x-kubernetes-list-type: atomic
                                                                                            matchLabels:
                                                                                              additionalProperties:
                                                                                                type: string
                                                                                              type: object
                                                                                          type: object
                                                                                          x-kubernetes-map-type: atomic
                                                                                        namespaces:
                                                                                          items:
                                                                                            type: string
                                                                                          type: array
                                                                                          x-kubernetes-list-type: atomic
                                                                                        topologyKey:
                                                                                          type: string
                                                                                      required:
                                                                                      - topologyKey
                                                                                      type: object
                                                                                    weight:
                                                                                      format: int32
                                                                                      type: integer
                                                                                  required:
                                                                                  - podAffinityTerm
                                                                                  - weight
                                                                                  type: object
                                                                                type: array
                                                                                x-kubernetes-list-type: atomic
                                                                              requiredDuringSchedulingIgnoredDuringExecution:
                                                                                items:
                                                                                  properties:
                                                                                    labelSelector:
                                                                                      properties:
                                                                                        matchExpressions:
                                                                                          items:
                                                                                            properties:
                                                                                              key:
                                                                                                type: string
                                                                                              operator:
                                                                                                type: string
                                                                                              values:
                                                                                                items:
                                                                                                  type: string
                                                                                                type: array
                                                                                                x-kubernetes-list-type: atomic
                                                                                            required:
                                                                                            - key
                                                                                            - operator
                                                                                            type: object
                                                                                          type: array
                                                                                          x-kubernetes-list-type: atomic
                                                                                        matchLabels:
                                                                                          additionalProperties:
                                                                                            type: string
                                                                                          type: object
                                                                                      type: object
                                                                                      x-kubernetes-map-type: atomic
                                                                                    matchLabelKeys:
                                                                                      items:
                                                                                        type: string
                                                                                      type: array
                                                                                      x-kubernetes-list-type: atomic
                                                                                    mismatchLabelKeys:
                                                                                      items:
                                                                                        type: string
                                                                                      type: array
                                                                                      x-kubernetes-list-type: atomic
                                                                                    namespaceSelector:
                                                                                      properties:
                                                                                        matchExpressions:
                                                                                          items:
                                                                                            properties:
                                                                                              key:
                                                                                                type: string
                                                                                              operator:
                                                                                                type: string
                                                                                              values:
                                                                                                items:
                                                                                                  type: string
                                                                                                type: array
                                                                                                x-kubernetes-list-type: atomic
                                                                                            required:
                                                                                            - key
                                                                                            - operator
                                                                                            type: object
                                                                                          type: array
                                                                                          x-kubernetes-list-type: atomic
                                                                                        matchLabels:
                                                                                          additionalProperties:
                                                                                            type: string
                                                                                          type: object
                                                                                      type: object
                                                                                      x-kubernetes-map-type: atomic
                                                                                    namespaces:
                                                                                      items:
                                                                                        type: string
                                                                                      type: array
                                                                                      x-kubernetes-list-type: atomic
                                                                                    topologyKey:
                                                                                      type: string
                                                                                  required:
                                                                                  - topologyKey
                                                                                  type: object
                                                                                type: array
                                                                                x-kubernetes-list-type: atomic
                                                                            type: object
                                                                        type: object
                                                                      containers:
                                                                        items:
                                                                          properties:
                                                                            env:
                                                                              items:
                                                                                properties:
                                                                                  name:
                                                                                    type: string
                                                                                  value:
                                                                                    type: string
                                                                                  valueFrom:
                                                                                    properties:
                                                                                      configMapKeyRef:
                                                                                        properties:
                                                                                          key:
                                                                                            type: string
                                                                                          name:
                                                                                            default: ""
                                                                                            type: string
                                                                                          optional:
                                                                                            type: boolean
                                                                                        required:
                                                                                        - key
                                                                                        type: object
                                                                                        x-kubernetes-map-type: atomic
                                                                                      fieldRef:
                                                                                        properties:
                                                                                          apiVersion:
                                                                                            type: string
                                                                                          fieldPath:
                                                                                            type: string
                                                                                        required:
                                                                                        - fieldPath
                                                                                        type: object
                                                                                        x-kubernetes-map-type: atomic
                                                                                      fileKeyRef:
                                                                                        properties:
                                                                                          key:
                                                                                            type: string
                                                                                          optional:
                                                                                            default: false
                                                                                            type: boolean
                                                                                          path:
                                                                                            type: string
                                                                                          volumeName:
                                                                                            type: string
                                                                                        required:
                                                                                        - key
                                                                                        - path
                                                                                        - volumeName
                                                                                        type: object
                                                                                        x-kubernetes-map-type: atomic
                                                                                      resourceFieldRef:
                                                                                        properties:
                                                                                          containerName:
                                                                                            type: string
                                                                                          divisor:
                                                                                            anyOf:
                                                                                            - type: integer
                                                                                            - type: string
                                                                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                                                            x-kubernetes-int-or-string: true
                                                                                          resource:
                                                                                            type: string
                                                                                        required:
                                                                                        - resource
                                                                                        type: object
                                                                                        x-kubernetes-map-type: atomic
                                                                                      secretKeyRef:
                                                                                        properties:
                                                                                          key:
                                                                                            type: string
                                                                                          name:
                                                                                            default: ""
                                                                                            type: string
                                                                                          optional:
                                                                                            type: boolean
                                                                                        required:
                                                                                        - key
                                                                                        type: object
                                                                                        x-kubernetes-map-type: atomic
                                                                                    type: object
                                                                                required:
                                                                                - name
                                                                                type: object
                                                                              maxItems: 128
                                                                              type: array
                                                                              x-kubernetes-list-map-keys:
                                                                              - name
                                                                              x-kubernetes-list-type: map
                                                                            name:
                                                                              minLength: 1
                                                                              type: string
                                                                            securityContext:
                                                                              properties:
                                                                                allowPrivilegeEscalation:
                                                                                  type: boolean
                                                                                appArmorProfile:
                                                                                  properties:
                                                                                    localhostProfile:
                                                                                      type: string
                                                                                    type:
                                                                                      type: string
                                                                                  required:
                                                                                  - type
                                                                                  type: object
                                                                                capabilities:
                                                                                  properties:
                                                                                    add:
                                                                                      items:
                                                                                        type: string
                                                                                      type: array
                                                                                      x-kubernetes-list-type: atomic
                                                                                    drop:
                                                                                      items:
                                                                                        type: string
                                                                                      type: array
                                                                                      x-kubernetes-list-type: atomic
                                                                                  type: object
                                                                                privileged:
                                                                                  type: boolean
                                                                                procMount:
                                                                                  type: string
                                                                                readOnlyRootFilesystem:
                                                                                  type: boolean
                                                                                runAsGroup:
                                                                                  format: int64
                                                                                  type: integer
                                                                                runAsNonRoot:
                                                                                  type: boolean
                                                                                runAsUser:
                                                                                  format: int64
                                                                                  type: integer
                                                                                seLinuxOptions:
                                                                                  properties:
                                                                                    level:
                                                                                      type: string
                                                                                    role:
                                                                                      type: string
                                                                                    type:
                                                                                      type: string
                                                                                    user:
                                                                                      type: string
                                                                                  type: object
                                                                                seccompProfile:
                                                                                  properties:
                                                                                    localhostProfile:
                                                                                      type: string
                                                                                    type:
                                                                                      type: string
                                                                                  required:
                                                                                  - type
                                                                                  type: object
                                                                                windowsOptions:
                                                                                  properties:
                                                                                    gmsaCredentialSpec:
                                                                                      type: string
                                                                                    gmsaCredentialSpecName:
                                                                                      type: string
                                                                                    hostProcess:
                                                                                      type: boolean
                                                                                    runAsUserName:
                                                                                      type: string
                                                                                  type: object
                                                                              type: object
                                                                            volumeMounts:
                                                                              items:
                                                                                properties:
                                                                                  bindMountOptions:
                                                                                    items:
                                                                                      type: string
                                                                                    type: array
                                                                                    x-kubernetes-list-type: set
                                                                                  mountPath:
                                                                                    type: string
                                                                                  mountPropagation:
                                                                                    type: string
                                                                                  name:
                                                                                    type: string
                                                                                  readOnly:
                                                                                    type: boolean
                                                                                  recursiveReadOnly:
                                                                                    type: string
                                                                                  subPath:
                                                                                    type: string
                                                                                  subPathExpr:
                                                                                    type: string
                                                                                required:
                                                                                - mountPath
                                                                                - name
                                                                                type: object
                                                                              maxItems: 128
                                                                              type: array
                                                                              x-kubernetes-list-map-keys:
                                                                              - name
                                                                              x-kubernetes-list-type: map
                                                                          required:
                                                                          - name
                                                                          type: object
                                                                        maxItems: 64
                                                                        type: array
                                                                        x-kubernetes-list-map-keys:
                                                                        - name
                                                                        x-kubernetes-list-type: map
                                                                      imagePullSecrets:
                                                                        items:
                                                                          properties:
                                                                            name:
                                                                              default: ""
                                                                              type: string
                                                                          type: object
                                                                          x-kubernetes-map-type: atomic
                                                                        type: array
                                                                        x-kubernetes-list-map-keys:
                                                                        - name
                                                                        x-kubernetes-list-type: map
                                                                      initContainers:
                                                                        items:
                                                                          properties:
                                                                            env:
                                                                              items:
                                                                                properties:
                                                                                  name:
                                                                                    type: string
                                                                                  value:
                                                                                    type: string
                                                                                  valueFrom:
                                                                                    properties:
                                                                                      configMapKeyRef:
                                                                                        properties:
                                                                                          key:
                                                                                            type: string
                                                                                          name:
                                                                                            default: ""
                                                                                            type: string
                                                                                          optional:
                                                                                            type: boolean
                                                                                        required:
                                                                                        - key
                                                                                        type: object
                                                                                        x-kubernetes-map-type: atomic
                                                                                      fieldRef:
                                                                                        properties:
                                                                                          apiVersion:
                                                                                            type: string
                                                                                          fieldPath:
                                                                                            type: string
                                                                                        required:
                                                                                        - fieldPath
                                                                                        type: object
                                                                                        x-kubernetes-map-type: atomic
                                                                                      fileKeyRef:
                                                                                        properties:
                                                                                          key:
                                                                                            type: string
                                                                                          optional:
                                                                                            default: false
                                                                                            type: boolean
                                                                                          path:
                                                                                            type: string
                                                                                          volumeName:
                                                                                            type: string
                                                                                        required:
                                                                                        - key
                                                                                        - path
                                                                                        - volumeName
                                                                                        type: object
                                                                                        x-kubernetes-map-type: atomic
                                                                                      resourceFieldRef:
                                                                                        properties:
                                                                                          containerName:
                                                                                            type: string
                                                                                          divisor:
                                                                                            anyOf:
                                                                                            - type: integer
                                                                                            - type: string
                                                                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                                                            x-kubernetes-int-or-string: true
                                                                                          resource:
                                                                                            type: string
                                                                                        required:
                                                                                        - resource
                                                                                        type: object
                                                                                        x-kubernetes-map-type: atomic
                                                                                      secretKeyRef:
                                                                                        properties:
                                                                                          key:
                                                                                            type: string
                                                                                          name:
                                                                                            default: ""
                                                                                            type: string
                                                                                          optional:
                                                                                            type: boolean
                                                                                        required:
                                                                                        - key
                                                                                        type: object
                                                                                        x-kubernetes-map-type: atomic
                                                                                    type: object
                                                                                required:
                                                                                - name
                                                                                type: object
                                                                              maxItems: 128
                                                                              type: array
                                                                              x-kubernetes-list-map-keys:
                                                                              - name
                                                                              x-kubernetes-list-type: map
                                                                            name:
                                                                              minLength: 1
                                                                              type: string
                                                                            securityContext:
                                                                              properties:
                                                                                allowPrivilegeEscalation:
                                                                                  type: boolean
                                                                                appArmorProfile:
                                                                                  properties:
                                                                                    localhostProfile:
                                                                                      type: string
                                                                                    type:
                                                                                      type: string
                                                                                  required:
                                                                                  - type
                                                                                  type: object
                                                                                capabilities:
                                                                                  properties:
                                                                                    add:
                                                                                      items:
                                                                                        type: string
                                                                                      type: array
                                                                                      x-kubernetes-list-type: atomic
                                                                                    drop:
                                                                                      items:
                                                                                        type: string
                                                                                      type: array
                                                                                      x-kubernetes-list-type: atomic
                                                                                  type: object
                                                                                privileged:
                                                                                  type: boolean
                                                                                procMount:
                                                                                  type: string
                                                                                readOnlyRootFilesystem:
                                                                                  type: boolean
                                                                                runAsGroup:
                                                                                  format: int64
                                                                                  type: integer
                                                                                runAsNonRoot:
                                                                                  type: boolean
                                                                                runAsUser:
                                                                                  format: int64
                                                                                  type: integer
                                                                                seLinuxOptions:
                                                                                  properties:
                                                                                    level:
                                                                                      type: string
                                                                                    role:
                                                                                      type: string
                                                                                    type:
                                                                                      type: string
                                                                                    user:
                                                                                      type: string
                                                                                  type: object
                                                                                seccompProfile:
                                                                                  properties:
                                                                                    localhostProfile:
                                                                                      type: string
                                                                                    type:
                                                                                      type: string
                                                                                  required:
                                                                                  - type
                                                                                  type: object
                                                                                windowsOptions:
                                                                                  properties:
                                                                                    gmsaCredentialSpec:
                                                                                      type: string
                                                                                    gmsaCredentialSpecName:
                                                                                      type: string
                                                                                    hostProcess:
                                                                                      type: boolean
                                                                                    runAsUserName:
                                                                                      type: string
                                                                                  type: object
                                                                              type: object
                                                                            volumeMounts:
                                                                              items:
                                                                                properties:
                                                                                  bindMountOptions:
                                                                                    items:
                                                                                      type: string
                                                                                    type: array
                                                                                    x-kubernetes-list-type: set
                                                                                  mountPath:
                                                                                    type: string
                                                                                  mountPropagation:
                                                                                    type: string
                                                                                  name:
                                                                                    type: string
                                                                                  readOnly:
                                                                                    type: boolean
                                                                                  recursiveReadOnly:
                                                                                    type: string
                                                                                  subPath:
                                                                                    type: string
                                                                                  subPathExpr:
                                                                                    type: string
                                                                                required:
                                                                                - mountPath
                                                                                - name
                                                                                type: object
                                                                              maxItems: 128
                                                                              type: array
                                                                              x-kubernetes-list-map-keys:
                                                                              - name
                                                                              x-kubernetes-list-type: map
                                                                          required:
                                                                          - name
                                                                          type: object
                                                                        maxItems: 64
                                                                        type: array
                                                                        x-kubernetes-list-map-keys:
                                                                        - name
                                                                        x-kubernetes-list-type: map
                                                                      nodeSelector:
                                                                        additionalProperties:
                                                                          type: string
                                                                        type: object
                                                                      schedulingGates:
                                                                        items:
                                                                          properties:
                                                                            name:
                                                                              type: string
                                                                          required:
                                                                          - name
                                                                          type: object
                                                                        maxItems: 16
                                                                        type: array
                                                                        x-kubernetes-list-map-keys:
                                                                        - name
                                                                        x-kubernetes-list-type: map
                                                                      securityContext:
                                                                        properties:
                                                                          appArmorProfile:
                                                                            properties:
                                                                              localhostProfile:
                                                                                type: string
                                                                              type:
                                                                                type: string
                                                                            required:
                                                                            - type
                                                                            type: object
                                                                          fsGroup:
                                                                            format: int64
                                                                            type: integer
                                                                          fsGroupChangePolicy:
                                                                            type: string
                                                                          runAsGroup:
                                                                            format: int64
                                                                            type: integer
                                                                          runAsNonRoot:
                                                                            type: boolean
                                                                          runAsUser:
                                                                            format: int64
                                                                            type: integer
                                                                          seLinuxChangePolicy:
                                                                            type: string
                                                                          seLinuxOptions:
                                                                            properties:
                                                                              level:
                                                                                type: string
                                                                              role:
                                                                                type: string
                                                                              type:
                                                                                type: string
                                                                              user:
                                                                                type: string
                                                                            type: object
                                                                          seccompProfile:
                                                                            properties:
                                                                              localhostProfile:
                                                                                type: string
                                                                              type:
                                                                                type: string
                                                                            required:
                                                                            - type
                                                                            type: object
                                                                          supplementalGroups:
                                                                            items:
                                                                              format: int64
                                                                              type: integer
                                                                            type: array
                                                                            x-kubernetes-list-type: atomic
                                                                          supplementalGroupsPolicy:
                                                                            type: string
                                                                          sysctls:
                                                                            items:
                                                                              properties:
                                                                                name:
                                                                                  type: string
                                                                                value:
                                                                                  type: string
                                                                              required:
                                                                              - name
                                                                              - value
                                                                              type: object
                                                                            type: array
                                                                            x-kubernetes-list-type: atomic
                                                                          windowsOptions:
                                                                            properties:
                                                                              gmsaCredentialSpec:
                                                                                type: string
                                                                              gmsaCredentialSpecName:
                                                                                type: string
                                                                              hostProcess:
                                                                                type: boolean
                                                                              runAsUserName:
                                                                                type: string
                                                                            type: object
                                                                        type: object
                                                                      serviceAccountName:
                                                                        type: string
                                                                      terminationGracePeriodSeconds:
                                                                        format: int64
                                                                        minimum: 0
                                                                        type: integer
                                                                      tolerations:
                                                                        items:
                                                                          properties:
                                                                            effect:
                                                                              type: string
                                                                            key:
                                                                              type: string
                                                                            operator:
                                                                              type: string
                                                                            tolerationSeconds:
                                                                              format: int64
                                                                              type: integer
                                                                            value:
                                                                              type: string
                                                                          type: object
                                                                        maxItems: 128
                                                                        type: array
                                                                        x-kubernetes-list-type: atomic
                                                                      volumes:
                                                                        items:
                                                                          properties:
                                                                            awsElasticBlockStore:
                                                                              properties:
                                                                                fsType:
                                                                                  type: string
                                                                                partition:
                                                                                  format: int32
                                                                                  type: integer
                                                                                readOnly:
                                                                                  type: boolean
                                                                                volumeID:
                                                                                  type: string
                                                                              required:
                                                                              - volumeID
                                                                              type: object
                                                                            azureDisk:
                                                                              properties:
                                                                                cachingMode:
                                                                                  type: string
                                                                                diskName:
                                                                                  type: string
                                                                                diskURI:
                                                                                  type: string
                                                                                fsType:
                                                                                  default: ext4
                                                                                  type: string
                                                                                kind:
                                                                                  type: string
                                                                                readOnly:
                                                                                  default: false
                                                                                  type: boolean
                                                                              required:
                                                                              - diskName
                                                                              - diskURI
                                                                              type: object
                                                                            azureFile:
                                                                              properties:
                                                                                readOnly:
                                                                                  type: boolean
                                                                                secretName:
                                                                                  type: string
                                                                                shareName:
                                                                                  type: string
                                                                              required:
                                                                              - secretName
                                                                              - shareName
                                                                              type: object
                                                                            cephfs:
                                                                              properties:
                                                                                monitors:
                                                                                  items:
                                                                                    type: string
                                                                                  type: array
                                                                                  x-kubernetes-list-type: atomic
                                                                                path:
                                                                                  type: string
                                                                                readOnly:
                                                                                  type: boolean
                                                                                secretFile:
                                                                                  type: string
                                                                                secretRef:
                                                                                  properties:
                                                                                    name:
                                                                                      default: ""
                                                                                      type: string
                                                                                  type: object
                                                                                  x-kubernetes-map-type: atomic
                                                                                user:
                                                                                  type: string
                                                                              required:
                                                                              - monitors
                                                                              type: object
                                                                            cinder:
                                                                              properties:
                                                                                fsType:
                                                                                  type: string
                                                                                readOnly:
                                                                                  type: boolean
                                                                                secretRef:
                                                                                  properties:
                                                                                    name:
                                                                                      default: ""
                                                                                      type: string
                                                                                  type: object
                                                                                  x-kubernetes-map-type: atomic
                                                                                volumeID:
                                                                                  type: string
                                                                              required:
                                                                              - volumeID
                                                                              type: object
                                                                            configMap:
                                                                              properties:
                                                                                defaultMode:
                                                                                  format: int32
                                                                                  type: integer
                                                                                defaultUser:
                                                                                  format: int64
                                                                                  type: integer
                                                                                items:
                                                                                  items:
                                                                                    properties:
                                                                                      key:
                                                                                        type: string
                                                                                      mode:
                                                                                        format: int32
                                                                                        type: integer
                                                                                      path:
                                                                                        type: string
                                                                                      user:
                                                                                        format: int64
                                                                                        type: integer
                                                                                    required:
                                                                                    - key
                                                                                    - path
                                                                                    type: object
                                                                                  type: array
                                                                                  x-kubernetes-list-type: atomic
                                                                                name:
                                                                                  default: ""
                                                                                  type: string
                                                                                optional:
                                                                                  type: boolean
                                                                              type: object
                                                                              x-kubernetes-map-type: atomic
                                                                            csi:
                                                                              properties:
                                                                                driver:
                                                                                  type: string
                                                                                fsType:
                                                                                  type: string
                                                                                nodePublishSecretRef:
                                                                                  properties:
                                                                                    name:
                                                                                      default: ""
                                                                                      type: string
                                                                                  type: object
                                                                                  x-kubernetes-map-type: atomic
                                                                                readOnly:
                                                                                  type: boolean
                                                                                volumeAttributes:
                                                                                  additionalProperties:
                                                                                    type: string
                                                                                  type: object
                                                                              required:
                                                                              - driver
                                                                              type: object
                                                                            downwardAPI:
                                                                              properties:
                                                                                defaultMode:
                                                                                  format: int32
                                                                                  type: integer
                                                                                defaultUser:
                                                                                  format: int64
                                                                                  type: integer
                                                                                items:
                                                                                  items:
                                                                                    properties:
                                                                                      fieldRef:
                                                                                        properties:
                                                                                          apiVersion:
                                                                                            type: string
                                                                                          fieldPath:
                                                                                            type: string
                                                                                        required:
                                                                                        - fieldPath
                                                                                        type: object
                                                                                        x-kubernetes-map-type: atomic
                                                                                      mode:
                                                                                        format: int32
                                                                                        type: integer
                                                                                      path:
                                                                                        type: string
                                                                                      resourceFieldRef:
                                                                                        properties:
                                                                                          containerName:
                                                                                            type: string
                                                                                          divisor:
                                                                                            anyOf:
                                                                                            - type: integer
                                                                                            - type: string
                                                                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                                                            x-kubernetes-int-or-string: true
                                                                                          resource:
                                                                                            type: string
                                                                                        required:
                                                                                        - resource
                                                                                        type: object
                                                                                        x-kubernetes-map-type: atomic
                                                                                      user:
                                                                                        format: int64
                                                                                        type: integer
                                                                                    required:
                                                                                    - path
                                                                                    type: object
                                                                                  type: array
                                                                                  x-kubernetes-list-type: atomic
                                                                              type: object
                                                                            emptyDir:
                                                                              properties:
                                                                                medium:
                                                                                  type: string
                                                                                mode:
                                                                                  format: int32
                                                                                  type: integer
                                                                                sizeLimit:
                                                                                  anyOf:
                                                                                  - type: integer
                                                                                  - type: string
                                                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                                                  x-kubernetes-int-or-string: true
                                                                              type: object
                                                                            ephemeral:
                                                                              properties:
                                                                                volumeClaimTemplate:
                                                                                  properties:
                                                                                    metadata:
                                                                                      properties:
                                                                                        annotations:
                                                                                          additionalProperties:
                                                                                            type: string
                                                                                          type: object
                                                                                        finalizers:
                                                                                          items:
                                                                                            type: string
                                                                                          type: array
                                                                                        labels:
                                                                                          additionalProperties:
                                                                                            type: string
                                                                                          type: object
                                                                                        name:
                                                                                          type: string
                                                                                        namespace:
                                                                                          type: string
                                                                                      type: object
                                                                                    spec:
                                                                                      properties:
                                                                                        accessModes:
                                                                                          items:
                                                                                            type: string
                                                                                          type: array
                                                                                          x-kubernetes-list-type: atomic
                                                                                        dataSource:
                                                                                          properties:
                                                                                            apiGroup:
                                                                                              type: string
                                                                                            kind:
                                                                                              type: string
                                                                                            name:
                                                                                              type: string
                                                                                          required:
                                                                                          - kind
                                                                                          - name
                                                                                          type: object
                                                                                          x-kubernetes-map-type: atomic
                                                                                        dataSourceRef:
                                                                                          properties:
                                                                                            apiGroup:
                                                                                              type: string
                                                                                            kind:
                                                                                              type: string
                                                                                            name:
                                                                                              type: string
                                                                                            namespace:
                                                                                              type: string
                                                                                          required:
                                                                                          - kind
                                                                                          - name
                                                                                          type: object
                                                                                        resources:
                                                                                          properties:
                                                                                            limits:
                                                                                              additionalProperties:
                                                                                                anyOf:
                                                                                                - type: integer
                                                                                                - type: string
                                                                                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                                                                x-kubernetes-int-or-string: true
                                                                                              type: object
                                                                                            requests:
                                                                                              additionalProperties:
                                                                                                anyOf:
                                                                                                - type: integer
                                                                                                - type: string
                                                                                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                                                                x-kubernetes-int-or-string: true
                                                                                              type: object
                                                                                          type: object
                                                                                        selector:
                                                                                          properties:
                                                                                            matchExpressions:
                                                                                              items:
                                                                                                properties:
                                                                                                  key:
                                                                                                    type: string
                                                                                                  operator:
                                                                                                    type: string
                                                                                                  values:
                                                                                                    items:
                                                                                                      type: string
                                                                                                    type: array
                                                                                                    x-kubernetes-list-type: atomic
                                                                                                required:
                                                                                                - key
                                                                                                - operator
                                                                                                type: object
                                                                                              type: array
                                                                                              x-kubernetes-list-type: atomic
                                                                                            matchLabels:
                                                                                              additionalProperties:
                                                                                                type: string
                                                                                              type: object
                                                                                          type: object
                                                                                          x-kubernetes-map-type: atomic
                                                                                        storageClassName:
                                                                                          type: string
                                                                                        volumeAttributesClassName:
                                                                                          type: string
                                                                                        volumeMode:
                                                                                          type: string
                                                                                        volumeName:
                                                                                          type: string
                                                                                      type: object
                                                                                  required:
                                                                                  - spec
                                                                                  type: object
                                                                              type: object
                                                                            fc:
                                                                              properties:
                                                                                fsType:
                                                                                  type: string
                                                                                lun:
                                                                                  format: int32
                                                                                  type: integer
                                                                                readOnly:
                                                                                  type: boolean
                                                                                targetWWNs:
                                                                                  items:
                                                                                    type: string
                                                                                  type: array
                                                                                  x-kubernetes-list-type: atomic
                                                                                wwids:
                                                                                  items:
                                                                                    type: string
                                                                                  type: array
                                                                                  x-kubernetes-list-type: atomic
                                                                              type: object
                                                                            flexVolume:
                                                                              properties:
                                                                                driver:
                                                                                  type: string
                                                                                fsType:
                                                                                  type: string
                                                                                options:
                                                                                  additionalProperties:
                                                                                    type: string
                                                                                  type: object
                                                                                readOnly:
                                                                                  type: boolean
                                                                                secretRef:
                                                                                  properties:
                                                                                    name:
                                                                                      default: ""
                                                                                      type: string
                                                                                  type: object
                                                                                  x-kubernetes-map-type: atomic
                                                                              required:
                                                                              - driver
                                                                              type: object
                                                                            flocker:
                                                                              properties:
                                                                                datasetName:
                                                                                  type: string
                                                                                datasetUUID:
                                                                                  type: string
                                                                              type: object
                                                                            gcePersistentDisk:
                                                                              properties:
                                                                                fsType:
                                                                                  type: string
                                                                                partition:
                                                                                  format: int32
                                                                                  type: integer
                                                                                pdName:
                                                                                  type: string
                                                                                readOnly:
                                                                                  type: boolean
                                                                              required:
                                                                              - pdName
                                                                              type: object
                                                                            gitRepo:
                                                                              properties:
                                                                                directory:
                                                                                  type: string
                                                                                repository:
                                                                                  type: string
                                                                                revision:
                                                                                  type: string
                                                                              required:
                                                                              - repository
                                                                              type: object
                                                                            glusterfs:
                                                                              properties:
                                                                                endpoints:
                                                                                  type: string
                                                                                path:
                                                                                  type: string
                                                                                readOnly:
                                                                                  type: boolean
                                                                              required:
                                                                              - endpoints
                                                                              - path
                                                                              type: object
                                                                            hostPath:
                                                                              properties:
                                                                                path:
                                                                                  type: string
                                                                                type:
                                                                                  type: string
                                                                              required:
                                                                              - path
                                                                              type: object
                                                                            image:
                                                                              properties:
                                                                                pullPolicy:
                                                                                  type: string
                                                                                reference:
                                                                                  type: string
                                                                              type: object
                                                                            iscsi:
                                                                              properties:
                                                                                chapAuthDiscovery:
                                                                                  type: boolean
                                                                                chapAuthSession:
                                                                                  type: boolean
                                                                                fsType:
                                                                                  type: string
                                                                                initiatorName:
                                                                                  type: string
                                                                                iqn:
                                                                                  type: string
                                                                                iscsiInterface:
                                                                                  default: default
                                                                                  type: string
                                                                                lun:
                                                                                  format: int32
                                                                                  type: integer
                                                                                portals:
                                                                                  items:
                                                                                    type: string
                                                                                  type: array
                                                                                  x-kubernetes-list-type: atomic
                                                                                readOnly:
                                                                                  type: boolean
                                                                                secretRef:
                                                                                  properties:
                                                                                    name:
                                                                                      default: ""
                                                                                      type: string
                                                                                  type: object
                                                                                  x-kubernetes-map-type: atomic
                                                                                targetPortal:
                                                                                  type: string
                                                                              required:
                                                                              - iqn
                                                                              - lun
                                                                              - targetPortal
                                                                              type: object
                                                                            name:
                                                                              type: string
                                                                            nfs:
                                                                              properties:
                                                                                path:
                                                                                  type: string
                                                                                readOnly:
                                                                                  type: boolean
                                                                                server:
                                                                                  type: string
                                                                              required:
                                                                              - path
                                                                              - server
                                                                              type: object
                                                                            persistentVolumeClaim:
                                                                              properties:
                                                                                claimName:
                                                                                  type: string
                                                                                readOnly:
                                                                                  type: boolean
                                                                              required:
                                                                              - claimName
                                                                              type: object
                                                                            photonPersistentDisk:
                                                                              properties:
                                                                                fsType:
                                                                                  type: string
                                                                                pdID:
                                                                                  type: string
                                                                              required:
                                                                              - pdID
                                                                              type: object
                                                                            portworxVolume:
                                                                              properties:
                                                                                fsType:
                                                                                  type: string
                                                                                readOnly:
                                                                                  type: boolean
                                                                                volumeID:
                                                                                  type: string
                                                                              required:
                                                                              - volumeID
                                                                              type: object
                                                                            projected:
                                                                              properties:
                                                                                defaultMode:
                                                                                  format: int32
                                                                                  type: integer
                                                                                defaultUser:
                                                                                  format: int64
                                                                                  type: integer
                                                                                sources:
                                                                                  items:
                                                                                    properties:
                                                                                      clusterTrustBundle:
                                                                                        properties:
                                                                                          labelSelector:
                                                                                            properties:
                                                                                              matchExpressions:
                                                                                                items:
                                                                                                  properties:
                                                                                                    key:
                                                                                                      type: string
                                                                                                    operator:
                                                                                                      type: string
                                                                                                    values:
                                                                                                      items:
                                                                                                        type: string
                                                                                                      type: array
                                                                                                      x-kubernetes-list-type: atomic
                                                                                                  required:
                                                                                                  - key
                                                                                                  - operator
                                                                                                  type: object
                                                                                                type: array
                                                                                                x-kubernetes-list-type: atomic
                                                                                              matchLabels:
                                                                                                additionalProperties:
                                                                                                  type: string
                                                                                                type: object
                                                                                            type: object
                                                                                            x-kubernetes-map-type: atomic
                                                                                          name:
                                                                                            type: string
                                                                                          optional:
                                                                                            type: boolean
                                                                                          path:
                                                                                            type: string
                                                                                          signerName:
                                                                                            type: string
                                                                                          user:
                                                                                            format: int64
                                                                                            type: integer
                                                                                        required:
                                                                                        - path
                                                                                        type: object
                                                                                      configMap:
                                                                                        properties:
                                                                                          items:
                                                                                            items:
                                                                                              properties:
                                                                                                key:
                                                                                                  type: string
                                                                                                mode:
                                                                                                  format: int32
                                                                                                  type: integer
                                                                                                path:
                                                                                                  type: string
                                                                                                user:
                                                                                                  format: int64
                                                                                                  type: integer
                                                                                              required:
                                                                                              - key
                                                                                              - path
                                                                                              type: object
                                                                                            type: array
                                                                                            x-kubernetes-list-type: atomic
                                                                                          name:
                                                                                            default: ""
                                                                                            type: string
                                                                                          optional:
                                                                                            type: boolean
                                                                                        type: object
                                                                                        x-kubernetes-map-type: atomic
                                                                                      downwardAPI:
                                                                                        properties:
                                                                                          items:
                                                                                            items:
                                                                                              properties:
                                                                                                fieldRef:
                                                                                                  properties:
                                                                                                    apiVersion:
                                                                                                      type: string
                                                                                                    fieldPath:
                                                                                                      type: string
                                                                                                  required:
                                                                                                  - fieldPath
                                                                                                  type: object
                                                                                                  x-kubernetes-map-type: atomic
                                                                                                mode:
                                                                                                  format: int32
                                                                                                  type: integer
                                                                                                path:
                                                                                                  type: string
                                                                                                resourceFieldRef:
                                                                                                  properties:
                                                                                                    containerName:
                                                                                                      type: string
                                                                                                    divisor:
                                                                                                      anyOf:
                                                                                                      - type: integer
                                                                                                      - type: string
                                                                                                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                                                                      x-kubernetes-int-or-string: true
                                                                                                    resource:
                                                                                                      type: string
                                                                                                  required:
                                                                                                  - resource
                                                                                                  type: object
                                                                                                  x-kubernetes-map-type: atomic
                                                                                                user:
                                                                                                  format: int64
                                                                                                  type: integer
                                                                                              required:
                                                                                              - path
                                                                                              type: object
                                                                                            type: array
                                                                                            x-kubernetes-list-type: atomic
                                                                                        type: object
                                                                                      podCertificate:
                                                                                        properties:
                                                                                          certificateChainPath:
                                                                                            type: string
                                                                                          credentialBundlePath:
                                                                                            type: string
                                                                                          keyPath:
                                                                                            type: string
                                                                                          keyType:
                                                                                            type: string
                                                                                          maxExpirationSeconds:
                                                                                            format: int32
                                                                                            type: integer
                                                                                          signerName:
                                                                                            type: string
                                                                                          user:
                                                                                            format: int64
                                                                                            type: integer
                                                                                          userAnnotations:
                                                                                            additionalProperties:
                                                                                              type: string
                                                                                            type: object
                                                                                        required:
                                                                                        - keyType
                                                                                        - signerName
                                                                                        type: object
                                                                                      secret:
                                                                                        properties:
                                                                                          items:
                                                                                            items:
                                                                                              properties:
                                                                                                key:
                                                                                                  type: string
                                                                                                mode:
                                                                                                  format: int32
                                                                                                  type: integer
                                                                                                path:
                                                                                                  type: string
                                                                                                user:
                                                                                                  format: int64
                                                                                                  type: integer
                                                                                              required:
                                                                                              - key
                                                                                              - path
                                                                                              type: object
                                                                                            type: array
                                                                                            x-kubernetes-list-type: atomic
                                                                                          name:
                                                                                            default: ""
                                                                                            type: string
                                                                                          optional:
                                                                                            type: boolean
                                                                                        type: object
                                                                                        x-kubernetes-map-type: atomic
                                                                                      serviceAccountToken:
                                                                                        properties:
                                                                                          audience:
                                                                                            type: string
                                                                                          expirationSeconds:
                                                                                            format: int64
                                                                                            type: integer
                                                                                          path:
                                                                                            type: string
                                                                                          user:
                                                                                            format: int64
                                                                                            type: integer
                                                                                        required:
                                                                                        - path
                                                                                        type: object
                                                                                    type: object
                                                                                  type: array
                                                                                  x-kubernetes-list-type: atomic
                                                                              type: object
                                                                            quobyte:
                                                                              properties:
                                                                                group:
                                                                                  type: string
                                                                                readOnly:
                                                                                  type: boolean
                                                                                registry:
                                                                                  type: string
                                                                                tenant:
                                                                                  type: string
                                                                                user:
                                                                                  type: string
                                                                                volume:
                                                                                  type: string
                                                                              required:
                                                                              - registry
                                                                              - volume
                                                                              type: object
                                                                            rbd:
                                                                              properties:
                                                                                fsType:
                                                                                  type: string
                                                                                image:
                                                                                  type: string
                                                                                keyring:
                                                                                  default: /etc/ceph/keyring
                                                                                  type: string
                                                                                monitors:
                                                                                  items:
                                                                                    type: string
                                                                                  type: array
                                                                                  x-kubernetes-list-type: atomic
                                                                                pool:
                                                                                  default: rbd
                                                                                  type: string
                                                                                readOnly:
                                                                                  type: boolean
                                                                                secretRef:
                                                                                  properties:
                                                                                    name:
                                                                                      default: ""
                                                                                      type: string
                                                                                  type: object
                                                                                  x-kubernetes-map-type: atomic
                                                                                user:
                                                                                  default: admin
                                                                                  type: string
                                                                              required:
                                                                              - image
                                                                              - monitors
                                                                              type: object
                                                                            scaleIO:
                                                                              properties:
                                                                                fsType:
                                                                                  default: xfs
                                                                                  type: string
                                                                                gateway:
                                                                                  type: string
                                                                                protectionDomain:
                                                                                  type: string
                                                                                readOnly:
                                                                                  type: boolean
                                                                                secretRef:
                                                                                  properties:
                                                                                    name:
                                                                                      default: ""
                                                                                      type: string
                                                                                  type: object
                                                                                  x-kubernetes-map-type: atomic
                                                                                sslEnabled:
                                                                                  type: boolean
                                                                                storageMode:
                                                                                  default: ThinProvisioned
                                                                                  type: string
                                                                                storagePool:
                                                                                  type: string
                                                                                system:
                                                                                  type: string
                                                                                volumeName:
                                                                                  type: string
                                                                              required:
                                                                              - gateway
                                                                              - secretRef
                                                                              - system
                                                                              type: object
                                                                            secret:
                                                                              properties:
                                                                                defaultMode:
                                                                                  format: int32
                                                                                  type: integer
                                                                                defaultUser:
                                                                                  format: int64
                                                                                  type: integer
                                                                                items:
                                                                                  items:
                                                                                    properties:
                                                                                      key:
                                                                                        type: string
                                                                                      mode:
                                                                                        format: int32
                                                                                        type: integer
                                                                                      path:
                                                                                        type: string
                                                                                      user:
                                                                                        format: int64
                                                                                        type: integer
                                                                                    required:
                                                                                    - key
                                                                                    - path
                                                                                    type: object
                                                                                  type: array
                                                                                  x-kubernetes-list-type: atomic
                                                                                optional:
                                                                                  type: boolean
                                                                                secretName:
                                                                                  type: string
                                                                              type: object
                                                                            storageos:
                                                                              properties:
                                                                                fsType:
                                                                                  type: string
                                                                                readOnly:
                                                                                  type: boolean
                                                                                secretRef:
                                                                                  properties:
                                                                                    name:
                                                                                      default: ""
                                                                                      type: string
                                                                                  type: object
                                                                                  x-kubernetes-map-type: atomic
                                                                                volumeName:
                                                                                  type: string
                                                                                volumeNamespace:
                                                                                  type: string
                                                                              type: object
                                                                            vsphereVolume:
                                                                              properties:
                                                                                fsType:
                                                                                  type: string
                                                                                storagePolicyID:
                                                                                  type: string
                                                                                storagePolicyName:
                                                                                  type: string
                                                                                volumePath:
                                                                                  type: string
                                                                              required:
                                                                              - volumePath
                                                                              type: object
                                                                          required:
                                                                          - name
                                                                          type: object
                                                                        maxItems: 128
                                                                        type: array
                                                                        x-kubernetes-list-map-keys:
                                                                        - name
                                                                        x-kubernetes-list-type: map
                                                                    type: object
                                                                type: object
                                                            type: object
                                                        type: object
                                                    required:
                                                    - name
                                                    type: object
                                                  maxItems: 100
                                                  type: array
                                                  x-kubernetes-list-map-keys:
                                                  - name
                                                  x-kubernetes-list-type: map
                                              type: object
                                          type: object
                                      type: object
                                  required:
                                  - manager
                                  type: object
                                maxItems: 16
                                type: array
                                x-kubernetes-list-map-keys:
                                - manager
                                x-kubernetes-list-type: map
                              runtimeRef:
                                description: The runtime, which holds the pod templates.
                                properties:
                                  apiGroup:
                                    default: trainer.kubeflow.org
                                    type: string
                                  kind:
                                    default: ClusterTrainingRuntime
                                    description: '`ClusterTrainingRuntime` by default.
                                      One in `dependencies` needs `TrainingRuntime`.'
                                    type: string
                                  name:
                                    description: Its name, in `dependencies` or in
                                      the cluster.
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                required:
                                - name
                                type: object
                              suspend:
                                default: false
                                type: boolean
                              trainer:
                                description: Settings of the runtime's container `node`.
                                properties:
                                  args:
                                    description: Its arguments.
                                    items:
                                      type: string
                                    maxItems: 128
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  command:
                                    description: Its command.
                                    items:
                                      type: string
                                    maxItems: 128
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  env:
                                    description: Its variables. Trainer sets `PET_NNODES`
                                      and the like itself.
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        value:
                                          type: string
                                        valueFrom:
                                          properties:
                                            configMapKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                name:
                                                  default: ""
                                                  type: string
                                                optional:
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  type: string
                                                fieldPath:
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            fileKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                optional:
                                                  default: false
                                                  type: boolean
                                                path:
                                                  type: string
                                                volumeName:
                                                  type: string
                                              required:
                                              - key
                                              - path
                                              - volumeName
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            secretKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                name:
                                                  default: ""
                                                  type: string
                                                optional:
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-map-type: atomic
                                          type: object
                                      required:
                                      - name
                                      type: object
                                    maxItems: 128
                                    type: array
                                    x-kubernetes-list-map-keys:
                                    - name
                                    x-kubernetes-list-type: map
                                  image:
                                    description: Its image.
                                    maxLength: 500
                                    type: string
                                  numNodes:
                                    description: Nodes in one job. The Workflow controller
                                      needs it.
                                    format: int32
                                    minimum: 0
                                    type: integer
                                  numProcPerNode:
                                    description: Processes on each node, as a rule
                                      one for each GPU.
                                    format: int32
                                    minimum: 1
                                    type: integer
                                  resourcesPerNode:
                                    description: Requests and limits of each pod,
                                      such as `nvidia.com/gpu`.
                                    properties:
                                      claims:
                                        items:
                                          properties:
                                            name:
                                              type: string
                                            request:
                                              type: string
                                          required:
                                          - name
                                          type: object
                                        type: array
                                        x-kubernetes-list-map-keys:
                                        - name
                                        x-kubernetes-list-type: map
                                      limits:
                                        additionalProperties:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                          x-kubernetes-int-or-string: true
                                        type: object
                                      requests:
                                        additionalProperties:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                          x-kubernetes-int-or-string: true
                                        type: object
                                    type: object
                                type: object
                            required:
                            - runtimeRef
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: workload is immutable
                          rule: self == oldSelf
                      workloadMetadata:
                        description: '`labels` of the TrainJob, such as Kueue''s `kueue.x-k8s.io/queue-name`.
                          They cannot change.'
                        properties:
                          labels:
                            additionalProperties:
                              type: string
                            maxProperties: 32
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: workloadMetadata is immutable
                          rule: self == oldSelf
                    required:
                    - workload
                    type: object
                    x-kubernetes-validations:
                    - message: workloadMetadata cannot be added or removed after creation
                      rule: has(self.workloadMetadata) == has(oldSelf.workloadMetadata)
                    - message: nodeHealthMonitor cannot be added or removed after
                        creation
                      rule: has(self.nodeHealthMonitor) == has(oldSelf.nodeHealthMonitor)
                    - message: goodputMeasurement cannot be added or removed after
                        creation
                      rule: has(self.goodputMeasurement) == has(oldSelf.goodputMeasurement)
                    - message: bandwidthMeasurement cannot be added or removed after
                        creation
                      rule: has(self.bandwidthMeasurement) == has(oldSelf.bandwidthMeasurement)
                required:
                - spec
                type: object
              namespace:
                description: Has no effect. All is created in the Workflow's own namespace.
                type: string
              orchestration:
                description: Where and how often the job runs.
                properties:
                  diagnose:
                    description: Runs smaller and smaller groups, to find the nodes
                      that cause a failure. Not with `Unpinned`.
                    properties:
                      minGroupSize:
                        default: 2
                        minimum: 1
                        type: integer
                      topologyKey:
                        type: string
                    type: object
                  execution:
                    description: Bounds on the jobs.
                    properties:
                      maxConcurrent:
                        default: 0
                        description: How many jobs run at once. 0 is no limit.
                        minimum: 0
                        type: integer
                      retryFailedGroups:
                        default: 0
                        description: How often a group that fails is run again.
                        minimum: 0
                        type: integer
                      timeoutPerJob:
                        description: How long a job may take, such as `90m`.
                        type: string
                    type: object
                  iterations:
                    default: 1
                    description: How often all groups are run. The default is 1.
                    minimum: 1
                    type: integer
                  placement:
                    description: '`Pinned`, the default, splits the nodes into groups
                      of `numNodes` and ties one job to each, so that every node is
                      tested. `Unpinned` runs one job where the scheduler puts it.'
                    enum:
                    - Pinned
                    - Unpinned
                    type: string
                  target:
                    description: Which nodes. A node must pass every filter, and have
                      the label `nvidia.com/gpu.present=true`. Without it, all GPU
                      nodes.
                    properties:
                      matchExpressions:
                        description: Requirements on labels, with `In`, `NotIn`, `Exists`
                          or `DoesNotExist`.
                        items:
                          properties:
                            key:
                              type: string
                            operator:
                              type: string
                            values:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                      nodeNames:
                        description: Names of nodes.
                        items:
                          type: string
                        type: array
                      nodeSelector:
                        additionalProperties:
                          type: string
                        description: Labels that a node must have.
                        type: object
                      taintSelectors:
                        description: Taints that a node must have, each a `key` with
                          any `value` and `effect`. The pods tolerate them.
                        items:
                          properties:
                            effect:
                              type: string
                            key:
                              minLength: 1
                              type: string
                            value:
                              type: string
                          required:
                          - key
                          type: object
                        type: array
                    type: object
                  topology:
                    description: Groups the nodes by rack or NVLink domain.
                    properties:
                      strictDomain:
                        description: Keeps each group within one domain. Not with
                          `Unpinned`.
                        type: boolean
                      topologyKey:
                        description: The node label whose values are the domains.
                          Every node of a Pinned run needs it.
                        minLength: 1
                        type: string
                    required:
                    - topologyKey
                    type: object
                type: object
              overrides:
                description: Changes for some hardware. Each that matches is applied,
                  in order.
                items:
                  properties:
                    dependencies:
                      description: Merged into the dependency of the same kind and
                        name, or added.
                      items:
                        properties:
                          when:
                            properties:
                              config:
                                x-kubernetes-preserve-unknown-fields: true
                              expression:
                                type: string
                              fabric:
                                properties:
                                  equals:
                                    type: string
                                  in:
                                    items:
                                      type: string
                                    type: array
                                  notIn:
                                    items:
                                      type: string
                                    type: array
                                type: object
                              gpuArchitecture:
                                properties:
                                  equals:
                                    type: string
                                  in:
                                    items:
                                      type: string
                                    type: array
                                  notIn:
                                    items:
                                      type: string
                                    type: array
                                type: object
                              platform:
                                properties:
                                  equals:
                                    type: string
                                  in:
                                    items:
                                      type: string
                                    type: array
                                  notIn:
                                    items:
                                      type: string
                                    type: array
                                type: object
                              topology:
                                properties:
                                  domainCount:
                                    properties:
                                      equals:
                                        type: integer
                                      greaterThan:
                                        type: integer
                                      lessThan:
                                        type: integer
                                    type: object
                                  mode:
                                    type: string
                                type: object
                              workloadKind:
                                type: string
                            type: object
                        type: object
                        x-kubernetes-embedded-resource: true
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                    jobTemplate:
                      description: Merged into `spec.jobTemplate`. A list is replaced
                        whole, `env` too.
                      x-kubernetes-preserve-unknown-fields: true
                    jobTemplatePatch:
                      description: A JSON patch of `spec.jobTemplate`, with paths
                        such as `/spec/workload/trainJob/trainer/env/-`.
                      x-kubernetes-preserve-unknown-fields: true
                    orchestration:
                      description: Each field replaces that of `spec.orchestration`
                        whole.
                      properties:
                        diagnose:
                          properties:
                            minGroupSize:
                              default: 2
                              minimum: 1
                              type: integer
                            topologyKey:
                              type: string
                          type: object
                        execution:
                          properties:
                            maxConcurrent:
                              default: 0
                              minimum: 0
                              type: integer
                            retryFailedGroups:
                              default: 0
                              minimum: 0
                              type: integer
                            timeoutPerJob:
                              type: string
                          type: object
                        iterations:
                          type: integer
                        placement:
                          enum:
                          - Pinned
                          - Unpinned
                          type: string
                        target:
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            nodeNames:
                              items:
                                type: string
                              type: array
                            nodeSelector:
                              additionalProperties:
                                type: string
                              type: object
                            taintSelectors:
                              items:
                                properties:
                                  effect:
                                    type: string
                                  key:
                                    minLength: 1
                                    type: string
                                  value:
                                    type: string
                                required:
                                - key
                                type: object
                              type: array
                          type: object
                        topology:
                          properties:
                            strictDomain:
                              type: boolean
                            topologyKey:
                              minLength: 1
                              type: string
                          required:
                          - topologyKey
                          type: object
                      type: object
                    when:
                      description: Conditions on the target nodes, which must all
                        hold. `{}` always matches.
                      properties:
                        config:
                          x-kubernetes-preserve-unknown-fields: true
                        expression:
                          description: CEL over `platform`, `gpuArchitecture`, `workloadKind`,
                            `topologyMode` and `domainCount`.
                          type: string
                        fabric:
                          description: The same, for the network between the nodes,
                            such as `efa`.
                          properties:
                            equals:
                              type: string
                            in:
                              items:
                                type: string
                              type: array
                            notIn:
                              items:
                                type: string
                              type: array
                          type: object
                        gpuArchitecture:
                          description: The same, with names such as `h100` and `gb200`.
                          properties:
                            equals:
                              type: string
                            in:
                              items:
                                type: string
                              type: array
                            notIn:
                              items:
                                type: string
                              type: array
                          type: object
                        platform:
                          description: '`equals`, `in` or `notIn`, with names such
                            as `aws`, `gcp`, `azure`, `oci` and `onprem`.'
                          properties:
                            equals:
                              type: string
                            in:
                              items:
                                type: string
                              type: array
                            notIn:
                              items:
                                type: string
                              type: array
                          type: object
                        topology:
                          description: A `mode` of `simple` or `topology`, and a `domainCount`
                            with `equals`, `greaterThan` or `lessThan`.
                          properties:
                            domainCount:
                              properties:
                                equals:
                                  type: integer
                                greaterThan:
                                  type: integer
                                lessThan:
                                  type: integer
                              type: object
                            mode:
                              type: string
                          type: object
                        workloadKind:
                          type: string
                      type: object
                  required:
                  - when
                  type: object
                type: array
              validation:
                description: Thresholds for the Workflow as a whole, in `performance.thresholds.thresholds`.
                properties:
                  performance:
                    properties:
                      config:
                        x-kubernetes-preserve-unknown-fields: true
                      enabled:
                        default: false
                        type: boolean
                      measurementTimeout:
                        type: string
                      plugin:
                        type: string
                      thresholds:
                        properties:
                          thresholds:
                            additionalProperties:
                              type: string
                            type: object
                        type: object
                      tracking:
                        properties:
                          perDomain:
                            default: false
                            type: boolean
                          perNode:
                            default: false
                            type: boolean
                        type: object
                    type: object
                type: object
            required:
            - jobTemplate
            - orchestration
            type: object
            x-kubernetes-validations:
            - message: gangScheduler cannot be added or removed after creation
              rule: has(self.gangScheduler) == has(oldSelf.gangScheduler)
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
