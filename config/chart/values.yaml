# A key that is not listed here is an error.

image:
  repository: wfmend
  # Quote a tag such as "1.10", which YAML would read as a number. If empty, it is the chart's appVersion.
  tag: dev
  # A digest such as sha256:6c3c... pins the image, whatever the tag points to.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The prefix of every object's name. The default is the release's name, with "wfmend" added if it lacks it.
fullnameOverride: ""
# Labels for every object.
commonLabels: {}

# Two or more also bring a PodDisruptionBudget, and spread over nodes.
replicas: 1

# The instanceID of the Argo controller to follow.
instanceID: ""

# The next two are ceilings: no namespace can lift them, and they bind the archive's CronJob too.
# Writes nothing, whatever the namespaces' labels say. It also suspends the CronJob.
observeOnly: false
# Rules to turn off everywhere, such as [blocking-group].
disableRules: []

# Also repairs what is probable but unproven, in every namespace and in the archive. That can turn a crashed daemon green.
acceptLikely: false

# Further flags of `wfmend run`, such as --max-age=48h. The CronJob gets --observe-only and --disable-rules too.
extraArgs: []
# Further environment variables of the operator, as in a container's `env`.
extraEnv: []

# Turn this off in all but one release on a cluster. Uninstalling keeps the CRD.
crd:
  install: true
# Without the admission policy, the operator's right to patch covers the whole of every Workflow.
admissionPolicy:
  enabled: true

# Watches only the release's namespace, with Roles, plain metrics, and no CRD or admission policy.
namespaced:
  enabled: false
  # observe or repair. It stands in for the namespace's label.
  mode: observe
  # The right to create Events in events.k8s.io, which the built-in role `admin` may be unable to grant.
  events: true
  # The right to list WorkflowTaskResults, which explain some stalls. It too can be beyond `admin`.
  taskResults: true
  # The rights on RepairPolicy. Needed if the cluster has that CRD; a tenant cannot grant them otherwise.
  policies: false

metrics:
  # TLS, for callers who may get /metrics. Otherwise plain HTTP, for anyone.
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
  extraEnv: []
  resources:
    requests:
      cpu: 50m
      memory: 128Mi
    limits:
      memory: 512Mi

monitoring:
  # Needs the Prometheus Operator's CRDs.
  serviceMonitor:
    enabled: false
    interval: 30s
    # A Secret of your own with a token under `token`. By default the chart makes an identity for Prometheus.
    tokenSecretName: ""
    # How Prometheus checks the certificate from metrics.certSecretName. By default it does not check.
    tlsConfig: {}
  # Needs the Prometheus Operator's CRDs.
  prometheusRule:
    enabled: false
    # Where your copy of docs/ is served, for each alert's runbook_url. The default is the project's repository.
    runbookBaseURL: ""
    # Labels for every alert, to route them by.
    alertLabels: {}
    # The names of alerts to leave out.
    disabledAlerts: []
  # A ConfigMap for Grafana's sidecar.
  dashboard:
    enabled: false
  # For all three, such as the label by which your Prometheus selects them.
  labels: {}

# The Go memory limit follows limits.memory, unless extraEnv sets GOMEMLIMIT.
resources:
  requests:
    cpu: 50m
    memory: 128Mi
  limits:
    memory: 512Mi

# The rest applies to the pods of both the operator and the CronJob.
# These two are merged over settings that meet the Pod Security level `restricted`.
podSecurityContext: {}
securityContext: {}
podAnnotations: {}
podLabels: {}
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
priorityClassName: ""
