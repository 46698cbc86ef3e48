apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: wfmend
  namespace: wfmend-system
  labels:
    app.kubernetes.io/name: wfmend
spec:
  # The alerts and the dashboard select job="wfmend".
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: wfmend
  endpoints:
    - port: https
      scheme: https
      path: /metrics
      interval: 30s
      # Keeps `namespace` the Workflow's; otherwise Prometheus overwrites it with wfmend's own.
      honorLabels: true
      # A token from a Secret, because OpenShift and Alloy refuse one from a file.
      authorization:
        credentials:
          name: wfmend-scraper
          key: token
      tlsConfig:
        # By default wfmend signs its own certificate at each start.
        insecureSkipVerify: true
