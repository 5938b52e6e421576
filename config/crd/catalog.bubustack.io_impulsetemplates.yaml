apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: impulsetemplates.catalog.bubustack.io
spec:
  group: catalog.bubustack.io
  names:
    kind: ImpulseTemplate
    listKind: ImpulseTemplateList
    plural: impulsetemplates
    shortNames:
    - itpl
    singular: impulsetemplate
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.version
      name: Version
      type: string
    - jsonPath: .status.validationStatus
      name: Status
      type: string
    - jsonPath: .status.usageCount
      name: Used
      type: integer
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'A reusable component of bobrapet: an image, and the settings
          that its instances give.'
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              configSchema:
                description: A JSON Schema of an instance's `with`.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              contextSchema:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              deliveryPolicy:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              description:
                type: string
              execution:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              image:
                description: The image that instances run.
                maxLength: 512
                type: string
              secretSchema:
                additionalProperties:
                  properties:
                    description:
                      type: string
                    envPrefix:
                      type: string
                    expectedKeys:
                      items:
                        type: string
                      type: array
                    mountPath:
                      type: string
                    mountType:
                      enum:
                      - env
                      - file
                      - both
                      type: string
                    required:
                      type: boolean
                  type: object
                description: The secrets that an instance names, by key.
                type: object
              supportedModes:
                description: 'How it can run: `job`, `deployment` or `statefulset`.'
                items:
                  enum:
                  - job
                  - deployment
                  - statefulset
                  type: string
                maxItems: 3
                minItems: 1
                type: array
              version:
                description: A semantic version. Raise the major one for a change
                  that breaks instances.
                type: string
            required:
            - supportedModes
            - version
            type: object
          status:
            properties:
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                format: int64
                type: integer
              usageCount:
                format: int32
                type: integer
              validationErrors:
                items:
                  type: string
                type: array
              validationStatus:
                enum:
                - valid
                - invalid
                - unknown
                - pending
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
