apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# The source of config/install.yaml. The order is kept: the admission policy comes before the rights.
sortOptions:
  order: fifo
resources:
- namespace.yaml
- ../crd
- ../admission
- ../rbac
- ../manager
labels:
- pairs:
    app.kubernetes.io/name: wfmend
