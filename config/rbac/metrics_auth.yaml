# The metrics endpoint asks the API server who a caller is, and whether it may read /metrics.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wfmend-metrics-auth
rules:
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: wfmend-metrics-auth
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: wfmend-metrics-auth
subjects:
- kind: ServiceAccount
  name: wfmend
---
# For Prometheus' ServiceAccount; nothing here binds it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wfmend-metrics-reader
rules:
- nonResourceURLs: [/metrics]
  verbs: [get]
