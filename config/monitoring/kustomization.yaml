# Optional, for the Prometheus Operator and Grafana's dashboard sidecar.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: gantry-system
resources:
- monitor.yaml
- alerts.yaml
configMapGenerator:
- name: gantry-dashboard
  files: [dashboard.json]
  options:
    disableNameSuffixHash: true
    labels:
      grafana_dashboard: "1"
