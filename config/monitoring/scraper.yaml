# The identity with which Prometheus scrapes wfmend. It may read /metrics, and nothing else.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: wfmend-scraper
  labels:
    app.kubernetes.io/name: wfmend
---
# Kubernetes fills in the token.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: wfmend-scraper
  labels:
    app.kubernetes.io/name: wfmend
  annotations:
    kubernetes.io/service-account.name: wfmend-scraper
---
# A role of its own, so that this folder can be renamed apart from the bundle.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wfmend-scraper
  labels:
    app.kubernetes.io/name: wfmend
rules:
- nonResourceURLs: [/metrics]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: wfmend-scraper
  labels:
    app.kubernetes.io/name: wfmend
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: wfmend-scraper
subjects:
- kind: ServiceAccount
  name: wfmend-scraper
