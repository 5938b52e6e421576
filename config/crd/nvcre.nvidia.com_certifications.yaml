apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: certifications.nvcre.nvidia.com
spec:
  group: nvcre.nvidia.com
  names:
    kind: Certification
    listKind: CertificationList
    plural: certifications
    singular: certification
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Runs tests from NVIDIA's catalog on GPU nodes, one Workflow for
          each. Its spec cannot change.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              categories:
                description: The tests, each a `domain` and a `variant`. They run
                  one after another.
                items:
                  properties:
                    domain:
                      type: string
                    options:
                      properties:
                        dcgmHost:
                          maxLength: 259
                          type: string
                        enableCheckpoint:
                          type: boolean
                        enableMNNVL:
                          type: boolean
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
                          maxItems: 32
                          type: array
                        exitDurationMins:
                          format: int32
                          minimum: 1
                          type: integer
                        gpusPerNode:
                          format: int32
                          minimum: 1
                          type: integer
                        image:
                          maxLength: 512
                          minLength: 1
                          type: string
                        imagePullSecrets:
                          items:
                            properties:
                              name:
                                default: ""
                                type: string
                            type: object
                            x-kubernetes-map-type: atomic
                          type: array
                        maxBytes:
                          pattern: ^[0-9]+[KMGT]?$
                          type: string
                        maxConcurrent:
                          format: int32
                          type: integer
                        maxRestarts:
                          format: int32
                          minimum: 0
                          type: integer
                        maxSteps:
                          format: int32
                          minimum: -1
                          type: integer
                        measurementTimeout:
                          pattern: ^([0-9]+(h|m|s|ms))+$
                          type: string
                        minGroupSize:
                          format: int32
                          minimum: 1
                          type: integer
                        mlnxPerNode:
                          format: int32
                          minimum: 0
                          type: integer
                        networkAttachments:
                          items:
                            properties:
                              network:
                                maxLength: 317
                                type: string
                              resourceName:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?/[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                type: string
                            required:
                            - network
                            - resourceName
                            type: object
                          maxItems: 16
                          minItems: 1
                          type: array
                        nicResourceName:
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?/[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          type: string
                        nodesPerJob:
                          format: int32
                          minimum: 1
                          type: integer
                        numCycles:
                          format: int32
                          minimum: 1
                          type: integer
                        numIterations:
                          format: int32
                          minimum: 1
                          type: integer
                        rdmaDeviceAccess:
                          enum:
                          - devicePlugin
                          - hostPath
                          type: string
                        repeatCount:
                          format: int32
                          minimum: 1
                          type: integer
                        resources:
                          properties:
                            limits:
                              properties:
                                cpu:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                memory:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                              type: object
                            requests:
                              properties:
                                cpu:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                memory:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                              type: object
                          type: object
                        saveInterval:
                          format: int32
                          minimum: 1
                          type: integer
                        saveRetainInterval:
                          format: int32
                          minimum: 1
                          type: integer
                        saveTopK:
                          format: int32
                          minimum: 1
                          type: integer
                        sourceRepo:
                          maxLength: 2048
                          pattern: ^(https|ssh)://[-A-Za-z0-9._~:/@%+]+$
                          type: string
                        startupStallTimeoutSeconds:
                          format: int32
                          minimum: 1
                          type: integer
                        storageClassName:
                          type: string
                        storageSize:
                          pattern: ^[0-9]+(\.[0-9]+)?(Ki|Mi|Gi|Ti|Pi|Ei)?$
                          type: string
                        testScale:
                          enum:
                          - intra-node
                          - intra-rack
                          - diagnose
                          - full-scale
                          type: string
                        thresholds:
                          additionalProperties:
                            type: string
                          type: object
                        timeoutPerJob:
                          pattern: ^([0-9]+(h|m|s|ms))+$
                          type: string
                        workloadMetadata:
                          properties:
                            labels:
                              additionalProperties:
                                type: string
                              maxProperties: 32
                              type: object
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: set only one of nicResourceName and networkAttachments
                        rule: '!has(self.nicResourceName) || !has(self.networkAttachments)'
                    variant:
                      type: string
                  required:
                  - domain
                  - variant
                  type: object
                maxItems: 64
                minItems: 1
                type: array
              dcgmHost:
                maxLength: 259
                type: string
              enableCheckpoint:
                type: boolean
              enableMNNVL:
                type: boolean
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
                maxItems: 32
                type: array
              exitDurationMins:
                format: int32
                minimum: 1
                type: integer
              fabric:
                enum:
                - efa
                - ib
                - roce
                - tcpxo
                type: string
              gangScheduler:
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
              gpusPerNode:
                format: int32
                minimum: 1
                type: integer
              image:
                maxLength: 512
                minLength: 1
                type: string
              imagePullSecrets:
                items:
                  properties:
                    name:
                      default: ""
                      type: string
                  type: object
                  x-kubernetes-map-type: atomic
                type: array
              maxBytes:
                pattern: ^[0-9]+[KMGT]?$
                type: string
              maxConcurrent:
                format: int32
                type: integer
              maxRestarts:
                format: int32
                minimum: 0
                type: integer
              maxSteps:
                format: int32
                minimum: -1
                type: integer
              measurementTimeout:
                pattern: ^([0-9]+(h|m|s|ms))+$
                type: string
              minGroupSize:
                format: int32
                minimum: 1
                type: integer
              mlnxPerNode:
                format: int32
                minimum: 0
                type: integer
              networkAttachments:
                items:
                  properties:
                    network:
                      maxLength: 317
                      type: string
                    resourceName:
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?/[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                      type: string
                  required:
                  - network
                  - resourceName
                  type: object
                maxItems: 16
                minItems: 1
                type: array
              nicResourceName:
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?/[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                type: string
              nodesPerJob:
                format: int32
                minimum: 1
                type: integer
              numCycles:
                format: int32
                minimum: 1
                type: integer
              numIterations:
                format: int32
                minimum: 1
                type: integer
              rdmaDeviceAccess:
                enum:
                - devicePlugin
                - hostPath
                type: string
              repeatCount:
                format: int32
                minimum: 1
                type: integer
              resources:
                properties:
                  limits:
                    properties:
                      cpu:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      memory:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                    type: object
                  requests:
                    properties:
                      cpu:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      memory:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                    type: object
                type: object
              saveInterval:
                format: int32
                minimum: 1
                type: integer
              saveRetainInterval:
                format: int32
                minimum: 1
                type: integer
              saveTopK:
                format: int32
                minimum: 1
                type: integer
              sourceRepo:
                maxLength: 2048
                pattern: ^(https|ssh)://[-A-Za-z0-9._~:/@%+]+$
                type: string
              startupStallTimeoutSeconds:
                format: int32
                minimum: 1
                type: integer
              storageClassName:
                type: string
              storageSize:
                pattern: ^[0-9]+(\.[0-9]+)?(Ki|Mi|Gi|Ti|Pi|Ei)?$
                type: string
              target:
                description: Which nodes, as in a Workflow.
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
              testScale:
                enum:
                - intra-node
                - intra-rack
                - diagnose
                - full-scale
                type: string
              thresholds:
                additionalProperties:
                  type: string
                type: object
              timeoutPerJob:
                pattern: ^([0-9]+(h|m|s|ms))+$
                type: string
              workloadMetadata:
                properties:
                  labels:
                    additionalProperties:
                      type: string
                    maxProperties: 32
                    type: object
                type: object
            required:
            - categories
            - target
            type: object
            x-kubernetes-validations:
            - message: spec is immutable after creation
              rule: self == oldSelf
            - message: set only one of nicResourceName and networkAttachments
              rule: '!has(self.nicResourceName) || !has(self.networkAttachments)'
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
