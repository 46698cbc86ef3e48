# The overlay archive-cronjob without its ConfigMap, since the chart writes the ceilings straight into the flags.
resources:
- ../../../../config/overlays/archive-cronjob
patches:
- target: {kind: ConfigMap}
  patch: '{$patch: delete, apiVersion: v1, kind: ConfigMap, metadata: {name: wfmend-ceilings}}'
- target: {kind: Deployment}
  patch: |-
    - {op: remove, path: /spec/template/spec/containers/0/envFrom}
    - {op: remove, path: /spec/template/spec/containers/0/args/3}
    - {op: remove, path: /spec/template/spec/containers/0/args/2}
- target: {kind: CronJob}
  patch: |-
    - {op: remove, path: /spec/jobTemplate/spec/template/spec/containers/0/envFrom}
    - {op: remove, path: /spec/jobTemplate/spec/template/spec/containers/0/args/9}
    - {op: remove, path: /spec/jobTemplate/spec/template/spec/containers/0/args/8}
