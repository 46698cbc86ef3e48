apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
# A standby replica, which also remembers deleted pods, so that a new leader has the evidence.
resources:
- disruption_budget.yaml
patches:
- patch: |-
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: wfmend
    spec:
      replicas: 2
      template:
        spec:
          topologySpreadConstraints:
          - maxSkew: 1
            topologyKey: kubernetes.io/hostname
            whenUnsatisfiable: ScheduleAnyway
            labelSelector:
              matchLabels:
                app.kubernetes.io/name: wfmend
