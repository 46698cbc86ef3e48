# A user's overlay that sets the ceilings, as docs/install.md says.
namespace: platform
namePrefix: blue-
resources:
- ../../../../config/default
components:
- ../../../../config/components/archive-cronjob
patches:
- target: {kind: ConfigMap, name: wfmend-ceilings}
  patch: |-
    - {op: replace, path: /data/OBSERVE_ONLY, value: "true"}
    - {op: replace, path: /data/DISABLE_RULES, value: "blocking-group,stalled"}
