apiVersion: catalog.bubustack.io/v1alpha1
kind: ImpulseTemplate
metadata:
  name: node-alerts
spec:
  version: "1.2"
  image: ghcr.io/example/node-alerts:1.2.0
  supportedModes: [deployment, job]
  configSchema:
    type: object
    properties:
      port: {type: interger}
