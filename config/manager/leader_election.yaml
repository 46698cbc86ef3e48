apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: wfmend-leader-election
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create, get, update]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: wfmend-leader-election
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: wfmend-leader-election
subjects:
- kind: ServiceAccount
  name: wfmend
