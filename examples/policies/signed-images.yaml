# Only signed images run, and only by digest, since a tag can move after its signature was checked.
# Put the text of your cosign.pub in place of this key.
apiVersion: gantry.admission/v1alpha1
kind: Policy
rules:
  image.digest: deny
images:
  registries: [registry.example.com/acme]
  signatures:
  - images: [registry.example.com/acme]
    publicKeys:
    - |
      -----BEGIN PUBLIC KEY-----
      MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE77+3PR3qFk5RkAL5ywmLK57AG9PV
      P8nUOKIH88MQNylaXPzZ8YCj30OYAeN26sAtCzagbub9grK8uExKGupJ+g==
      -----END PUBLIC KEY-----
