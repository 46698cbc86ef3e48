apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# For a tenant without cluster rights. It watches the namespace that it is applied to.
sortOptions:
  order: fifo
resources:
- role.yaml
- events_role.yaml
- task_results_role.yaml
- ../../manager
labels:
- pairs:
    app.kubernetes.io/name: wfmend
patches:
# Secure metrics would need cluster rights, to review tokens.
- target: {kind: Deployment, name: wfmend}
  patch: |-
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --namespace=$(POD_NAMESPACE)}
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --mode=observe}
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --metrics-secure=false}
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--metrics-bind-address=:8080"}
    - {op: replace, path: /spec/template/spec/containers/0/ports/0/containerPort, value: 8080}
    - op: add
      path: /spec/template/spec/containers/0/env/-
      value: {name: POD_NAMESPACE, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}}
- target: {kind: Service, name: wfmend-metrics}
  patch: |-
    - {op: replace, path: /spec/ports/0/name, value: http}
    - {op: replace, path: /spec/ports/0/port, value: 8080}
