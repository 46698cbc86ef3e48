apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
# One ConfigMap sets --observe-only and --disable-rules for the operator and for the archive's CronJob, so that
# neither writes what the other may not. The component archive-cronjob includes this one.
configMapGenerator:
- name: wfmend-ceilings
  literals:
  - OBSERVE_ONLY=false
  - DISABLE_RULES=
  options:
    labels:
      app.kubernetes.io/name: wfmend
patches:
- target: {kind: Deployment, name: wfmend}
  patch: |-
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --observe-only=$(OBSERVE_ONLY)}
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --disable-rules=$(DISABLE_RULES)}
    - {op: add, path: /spec/template/spec/containers/0/envFrom, value: [{configMapRef: {name: wfmend-ceilings}}]}
- target: {kind: CronJob, name: wfmend-archive}
  patch: |-
    - {op: add, path: /spec/jobTemplate/spec/template/spec/containers/0/args/-, value: --observe-only=$(OBSERVE_ONLY)}
    - {op: add, path: /spec/jobTemplate/spec/template/spec/containers/0/args/-, value: --disable-rules=$(DISABLE_RULES)}
    - op: add
      path: /spec/jobTemplate/spec/template/spec/containers/0/envFrom
      value: [{configMapRef: {name: wfmend-ceilings}}]
