apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: impulses.bubustack.io
spec:
  group: bubustack.io
  names:
    kind: Impulse
    listKind: ImpulseList
    plural: impulses
    singular: impulse
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: One use of a template, with its settings.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              deliveryPolicy:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              execution:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              mapping:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              secrets:
                additionalProperties:
                  type: string
                description: The name of a Secret for each key of the template's `secretSchema`.
                type: object
              service:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              storyRef:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              templateRef:
                description: The template's `name`, and any `version` that it must
                  have.
                properties:
                  name:
                    maxLength: 253
                    minLength: 1
                    type: string
                  uid:
                    type: string
                  version:
                    maxLength: 64
                    type: string
                required:
                - name
                type: object
              throttle:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              version:
                maxLength: 64
                type: string
              with:
                description: Settings that meet the template's `configSchema`.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              workload:
                properties:
                  mode:
                    default: job
                    enum:
                    - job
                    - deployment
                    - statefulset
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - storyRef
            - templateRef
            type: object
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
