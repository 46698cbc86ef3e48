{{- $name := include "wfmend.name" . }}
{{- $labels := merge (include "wfmend.labels" . | fromYaml) .Values.monitoring.labels }}
{{- $metadata := dict "name" $name "namespace" .Release.Namespace "labels" $labels }}
{{- if .Values.monitoring.serviceMonitor }}
{{- $monitor := .Files.Get "files/servicemonitor.yaml" | fromYaml }}
{{- $_ := set $monitor.spec.selector "matchLabels" (include "wfmend.selector" . | fromYaml) }}
{{- if not (include "wfmend.secure" .) }}
{{- $endpoint := omit (first $monitor.spec.endpoints) "bearerTokenFile" "tlsConfig" }}
{{- $_ := set $monitor.spec "endpoints" (list (merge (dict "port" "http" "scheme" "http") $endpoint)) }}
{{- end }}
---
{{ set $monitor "metadata" $metadata | toYaml }}
{{- end }}
{{- if .Values.monitoring.prometheusRule }}
---
{{ set (.Files.Get "files/prometheusrule.yaml" | fromYaml) "metadata" $metadata | toYaml }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (dict) $labels (dict "grafana_dashboard" "1") | toYaml | nindent 4 }}
data:
  wfmend.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
