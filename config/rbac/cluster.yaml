apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gantry
rules:
# Facts about nodes, and the labels that a policy's scopes select by.
- apiGroups: [""]
  resources: [nodes, namespaces]
  verbs: [get, list, watch]
- apiGroups: [resource.k8s.io]
  resources: [resourceslices]
  verbs: [list, watch]
- apiGroups: [topology.node.k8s.io]
  resources: [noderesourcetopologies]
  verbs: [list, watch]
- apiGroups: [nodetopology.openshift.io]
  resources: [numaresourcesschedulers]
  verbs: [get, list, watch]

# The schema that says which fields exist and which are fixed.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: [workflows.nvcre.nvidia.com]
  verbs: [get, list, watch]

# What is in use on the nodes now. Without these, that is not checked.
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
- apiGroups: [resource.k8s.io]
  resources: [resourceclaims]
  verbs: [get, list, watch]

# Whether what a run refers to exists, and what is nearest to a name that does not.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get]
- apiGroups: [""]
  resources: [persistentvolumeclaims, persistentvolumes, serviceaccounts]
  verbs: [get, list]
- apiGroups: [trainer.kubeflow.org]
  resources: [trainingruntimes, clustertrainingruntimes]
  verbs: [get, list]
- apiGroups: [storage.k8s.io]
  resources: [storageclasses, csidrivers]
  verbs: [get, list]
- apiGroups: [resource.k8s.io]
  resources: [deviceclasses, resourceclaimtemplates]
  verbs: [get, list]
- apiGroups: [scheduling.k8s.io]
  resources: [priorityclasses]
  verbs: [get, list]
- apiGroups: [node.k8s.io]
  resources: [runtimeclasses]
  verbs: [get, list]
- apiGroups: [nvcre.nvidia.com]
  resources: [logprofiles]
  verbs: [get, list]

# Quotas and queues, and whether a policy that refuses a dry-run goes by who asks.
- apiGroups: [""]
  resources: [resourcequotas, limitranges]
  verbs: [list]
- apiGroups: [kueue.x-k8s.io]
  resources: [localqueues, clusterqueues, cohorts, resourceflavors, topologies, admissionchecks, provisioningrequestconfigs, workloadpriorityclasses, workloads]
  verbs: [get, list]
- apiGroups: [apps]
  resources: [deployments]
  resourceNames: [kueue-controller-manager]
  verbs: [get]
- apiGroups: [scheduling.run.ai, scheduling.volcano.sh]
  resources: [queues]
  verbs: [get, list]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicies]
  verbs: [get]

# The nodes that could come, and the room that DaemonSets would take on them.
- apiGroups: [karpenter.sh]
  resources: [nodepools, nodeclaims, nodeoverlays]
  verbs: [list]
- apiGroups: [cloud.google.com]
  resources: [computeclasses]
  verbs: [list]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [cluster-autoscaler-status]
  verbs: [list]
- apiGroups: [apps]
  resources: [daemonsets]
  verbs: [list]

# Whether the Workflow controller may work in a run's namespace.
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]

# A dry-run needs the right to create. The policy gantry-dry-run-only refuses the real thing.
- apiGroups: [""]
  resources: [configmaps, persistentvolumeclaims, pods, podtemplates]
  verbs: [create]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [create]
- apiGroups: [jobset.x-k8s.io]
  resources: [jobsets]
  verbs: [create]
- apiGroups: [trainer.kubeflow.org]
  resources: [trainingruntimes, trainjobs]
  verbs: [create]
- apiGroups: [resource.k8s.io]
  resources: [resourceclaimtemplates]
  verbs: [create]
- apiGroups: [resource.nvidia.com]
  resources: [computedomains]
  verbs: [create]
- apiGroups: [nvcre.nvidia.com]
  resources: [jobs]
  verbs: [create]

# The watches of the catalog and the audit.
# Generated: the kinds of /*, with verbs [get, list, watch].
- apiGroups: [nvcre.nvidia.com]
  resources: [workflows, workloadruns, certifications]
  verbs: [get, list, watch]
- apiGroups: [catalog.bubustack.io]
  resources: [engramtemplates, impulsetemplates]
  verbs: [get, list, watch]
- apiGroups: [bubustack.io]
  resources: [engrams, impulses]
  verbs: [get, list, watch]

# The catalog's status, for --catalog-status.
- apiGroups: [catalog.bubustack.io]
  resources: [engramtemplates/status, impulsetemplates/status]
  verbs: [update]

# The audit's reports.
- apiGroups: [openreports.io]
  resources: [reports, clusterreports]
  verbs: [get, create, update, delete]

# The webhooks' secret paths, and their CA bundles.
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [gantry]
  verbs: [get, list, watch, update]

# Denials, in the object's namespace.
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]

# No API has this. It marks the account for its admission policy, in whatever namespace an overlay puts it.
- apiGroups: [gantry.admission]
  resources: [accounts]
  resourceNames: [gantry]
  verbs: [hold]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gantry
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gantry}
subjects:
- kind: ServiceAccount
  name: gantry
  namespace: gantry-system
