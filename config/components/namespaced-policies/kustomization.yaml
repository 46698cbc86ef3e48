apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
# For a namespaced install on a cluster that has the RepairPolicy CRD: without these rights the operator
# then stays idle. They are apart because a tenant cannot grant rights on a CRD that is absent.
resources:
- role.yaml
