# No image may have the tag latest, except in one team's burn-in runs until their vendor tags its releases.
apiVersion: gantry.admission/v1alpha1
kind: Policy
rules:
  image.mutable-tag: deny
exceptions:
- rules: [image.mutable-tag]
  kind: Workflow
  namespace: team-a
  name: "burn-in*"
  reason: the vendor publishes only latest
  expires: 2027-06-30
