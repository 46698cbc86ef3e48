# A user's overlay with other names and runbooks of its own, as docs/metrics.md says.
namespace: platform
namePrefix: blue-
resources:
- ../../../../config/monitoring
replacements:
- sourceValue: https://wiki.example.com/wfmend
  targets:
  - select: {kind: PrometheusRule}
    fieldPaths: [spec.groups.*.rules.*.annotations.runbook_url]
    options: {delimiter: /metrics.md}
