apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: wfmend
  labels:
    app.kubernetes.io/name: wfmend
spec:
  maxUnavailable: 1
  # A broken wfmend must not hold up the draining of a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: wfmend
