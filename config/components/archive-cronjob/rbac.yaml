apiVersion: v1
kind: ServiceAccount
metadata:
  name: wfmend-archive
  labels:
    app.kubernetes.io/name: wfmend
---
# Enough to learn which namespaces opted in, under which policy, and whether a Workflow still exists.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wfmend-archive
  labels:
    app.kubernetes.io/name: wfmend
rules:
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list]
- apiGroups: [argoproj.io]
  resources: [workflows]
  verbs: [get]
- apiGroups: [wfmend.io]
  resources: [repairpolicies]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: wfmend-archive
  labels:
    app.kubernetes.io/name: wfmend
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: wfmend-archive
subjects:
- kind: ServiceAccount
  name: wfmend-archive
