# Whoever may view a namespace may see its policy. The command line reads it too.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wfmend-policy-viewer
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- apiGroups: [wfmend.io]
  resources: [repairpolicies]
  verbs: [get, list, watch]
---
# Not aggregated: a policy can widen what is repaired and silence alerts, so this is granted on purpose.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wfmend-policy-editor
rules:
- apiGroups: [wfmend.io]
  resources: [repairpolicies]
  verbs: [create, delete, get, list, patch, update, watch]
