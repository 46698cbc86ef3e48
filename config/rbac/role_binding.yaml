apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: wfmend
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: wfmend
subjects:
- kind: ServiceAccount
  name: wfmend
