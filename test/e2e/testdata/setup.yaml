apiVersion: wfmend.io/v1alpha1
kind: RepairPolicy
metadata:
  name: default
spec:
  # Other Workflows in the namespace are left alone.
  selector:
    matchLabels: {wfmend.io/e2e: "true"}
  quietTimes:
    blockingGroup: 10s
    stalled: 30s
---
# It runs the Workflows and reads the metrics.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: wfmend-e2e
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: wfmend-e2e
rules:
- apiGroups: [argoproj.io]
  resources: [workflowtaskresults]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: wfmend-e2e
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: wfmend-e2e}
subjects:
- {kind: ServiceAccount, name: wfmend-e2e}
