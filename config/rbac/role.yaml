---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wfmend
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - argoproj.io
  resources:
  - workflows
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - argoproj.io
  resources:
  - workflowtaskresults
  verbs:
  - list
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
- apiGroups:
  - wfmend.io
  resources:
  - repairpolicies
  verbs:
  - list
  - watch
- apiGroups:
  - wfmend.io
  resources:
  - repairpolicies/status
  verbs:
  - patch
# The marker by which the admission policy knows whom to confine. It grants nothing.
- apiGroups: [wfmend.io]
  resources: [confinement]
  verbs: [accept]
