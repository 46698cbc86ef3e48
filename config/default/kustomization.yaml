apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# The source of config/install.yaml. The order is kept: the admission policy comes before the rights.
sortOptions:
  order: fifo
namespace: wfmend-system
resources:
- namespace.yaml
- ../crd
- ../admission
- ../rbac
- ../manager
labels:
- pairs:
    app.kubernetes.io/name: wfmend
transformers:
# kustomize does not know that these two kinds have no namespace. `patches` would run before it sets one.
- |-
  apiVersion: builtin
  kind: PatchTransformer
  metadata:
    name: cluster-scoped
  target: {group: admissionregistration.k8s.io}
  patch: '[{"op": "remove", "path": "/metadata/namespace"}]'
