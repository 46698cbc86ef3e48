{{- if .Values.monitoring.dashboard.enabled }}
{{- $metadata := include "wfmend.monitoringMetadata" . | fromYaml }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $metadata.name }}-dashboard
  namespace: {{ $metadata.namespace | quote }}
  labels: {{- merge $metadata.labels (dict "grafana_dashboard" "1") | toYaml | nindent 4 }}
data:
  wfmend.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
