# The server writes the data of these two. The manifests have none, so that applying them again leaves it alone.

# The last policy that loaded. A replica starts with it if gantry-policy is broken.
apiVersion: v1
kind: ConfigMap
metadata:
  name: gantry-last-policy
  namespace: gantry-system
---
# The counts that `gantry refusals` shows.
apiVersion: v1
kind: ConfigMap
metadata:
  name: gantry-refusals
  namespace: gantry-system
