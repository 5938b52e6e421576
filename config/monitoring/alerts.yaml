apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: gantry
spec:
  groups:
  - name: gantry
    rules:
    - alert: GantryDown
      expr: absent(up{job="gantry"} == 1)
      for: 2m
      labels: {severity: critical}
      annotations:
        summary: No replica of Gantry is up, so Workflows and templates cannot be applied.
    - alert: GantryCannotDecide
      expr: sum(rate(gantry_decisions_total{decision="error"}[5m])) > 0
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: Gantry is failing reviews; its log says why.
    - alert: GantrySlow
      expr: histogram_quantile(0.99, sum by (le) (rate(gantry_review_duration_seconds_bucket[5m]))) > 5
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: Reviews take more than half of their timeout.
    - alert: GantryUnverified
      expr: sum(rate(gantry_findings_total{rule="preflight.unverified"}[15m])) > 0
      for: 30m
      labels: {severity: warning}
      annotations:
        summary: Workflows are admitted without a whole pre-flight.
    - alert: GantrySyncLeftAFault
      expr: sum by (rule) (gantry_settled_findings) > 0
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: A GitOps sync has left an object that breaks {{ $labels.rule }}; its WouldDeny Event has the fix.
    - alert: GantryCertificateExpiring
      expr: min(gantry_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
      for: 15m
      labels: {severity: critical}
      annotations:
        summary: The serving certificate expires within a week and has not been renewed.
    - alert: GantryNodeWatchBroken
      expr: min(gantry_node_watch_up) == 0
      for: 5m
      labels: {severity: critical}
      annotations:
        summary: A replica cannot watch the nodes, and is not ready.
    - alert: GantryPolicyBroken
      expr: min(gantry_policy_valid) == 0
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: The policy file does not load, so an older policy is in force; `gantry status` says why.
    - alert: GantryExceptionLapsing
      expr: min by (objects, rules) (gantry_exception_expiry_timestamp_seconds) - time() > 0 < 14 * 86400
      labels: {severity: info}
      annotations:
        summary: The exception for {{ $labels.objects }} to {{ $labels.rules }} lapses within two weeks.
