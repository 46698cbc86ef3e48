# No image is published: build and push your own with `make push`.
image:
  repository: wfmend
  tag: dev
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The prefix of every object's name. The default is the release's name, with "wfmend" added if it lacks it.
fullnameOverride: ""

# Two or more also bring a PodDisruptionBudget, and spread over nodes.
replicas: 1

# The instanceID of the Argo controller to follow.
instanceID: ""
# Writes nothing, whatever the namespaces' labels say. It also suspends the archive's CronJob.
observeOnly: false
# Further flags of `wfmend run`, such as --max-age=48h.
extraArgs: []

# Turn this off in all but one release on a cluster. Uninstalling keeps the CRD.
crd:
  install: true
# Needs Kubernetes 1.30. Without it, the operator's right to patch covers the whole of every Workflow.
admissionPolicy:
  enabled: true

# Watches only the release's namespace, with Roles, plain metrics, and no CRD or admission policy.
namespaced:
  enabled: false
  # observe or repair. It stands in for the namespace's label.
  mode: observe
  # The right to create Events in events.k8s.io, which the built-in role `admin` may be unable to grant.
  events: true
  # The rights on RepairPolicy. Needed if the cluster has that CRD; a tenant cannot grant them otherwise.
  policies: false

metrics:
  # TLS, for callers bound to the metrics-reader ClusterRole. Otherwise plain HTTP, for anyone.
  secure: true
  # A kubernetes.io/tls Secret. Without one, the operator signs its own certificate.
  certSecretName: ""

database:
  # A Secret with the connection URL under `url`. Setting it turns on the repair of offloaded nodes.
  secretName: ""
  # Argo's persistence.clusterName and tableName, unless they are `default` and `argo_workflows`.
  clusterName: ""
  table: ""

# A CronJob that repairs archived Workflows whose object is gone.
archive:
  enabled: false
  # Its own Secret, with the connection URL under `url`. The operator never mounts it.
  secretName: wfmend-archive-database
  schedule: "17 * * * *"
  finishedAfter: 3h
  extraArgs: []
  resources:
    requests:
      cpu: 50m
      memory: 128Mi
    limits:
      memory: 512Mi

monitoring:
  # These two need the Prometheus Operator's CRDs.
  serviceMonitor: false
  prometheusRule: false
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
  # For all three, such as the label by which your Prometheus selects them.
  labels: {}

# The Go memory limit follows limits.memory.
resources:
  requests:
    cpu: 50m
    memory: 128Mi
  limits:
    memory: 512Mi

podAnnotations: {}
podLabels: {}
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
priorityClassName: ""
