apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- role.yaml
- role_binding.yaml
- metrics_auth.yaml
- user_roles.yaml
patches:
# The marker by which the admission policy knows whom to confine. It grants nothing.
- target: {kind: ClusterRole, name: wfmend}
  patch: |-
    - op: add
      path: /rules/-
      value: {apiGroups: [wfmend.io], resources: [confinement], verbs: [accept]}
