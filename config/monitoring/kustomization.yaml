# Apart from the bundle, which must apply without the Prometheus Operator's CRDs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: wfmend-system
configurations:
  - name_reference.yaml
resources:
  - scraper.yaml
  - servicemonitor.yaml
  - prometheusrule.yaml
configMapGenerator:
  - name: wfmend-dashboard
    files:
      - wfmend.json=dashboard.json
    options:
      # With a hash, each upgrade would leave Grafana a second copy.
      disableNameSuffixHash: true
      labels:
        app.kubernetes.io/name: wfmend
        grafana_dashboard: "1"
