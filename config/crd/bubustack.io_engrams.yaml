apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: engrams.bubustack.io
spec:
  group: bubustack.io
  names:
    kind: Engram
    listKind: EngramList
    plural: engrams
    singular: engram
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
              executionPolicy:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              mode:
                enum:
                - job
                - deployment
                - statefulset
                type: string
              overrides:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              secrets:
                additionalProperties:
                  type: string
                description: The name of a Secret for each key of the template's `secretSchema`.
                type: object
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
              transport:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              version:
                maxLength: 64
                type: string
              with:
                description: Settings that meet the template's `configSchema`.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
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
