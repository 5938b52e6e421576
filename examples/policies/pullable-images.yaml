# An image must exist, and have a build for its nodes' CPU. Gantry asks only the registries that are listed.
apiVersion: gantry.admission/v1alpha1
kind: Policy
rules:
  image.pull: deny
images:
  registries: [registry.example.com/acme]
