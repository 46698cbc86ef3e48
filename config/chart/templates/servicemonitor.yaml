{{- $values := .Values.monitoring.serviceMonitor }}
{{- if $values.enabled }}
{{- $monitor := .Files.Get "files/servicemonitor.yaml" | fromYaml }}
{{- $_ := set $monitor "metadata" (include "wfmend.monitoringMetadata" . | fromYaml) }}
{{- $_ := set $monitor.spec.selector "matchLabels" (include "wfmend.selector" . | fromYaml) }}
{{- $endpoint := first $monitor.spec.endpoints }}
{{- range $key, $value := pick $values "interval" "tlsConfig" }}
{{- if $value }}{{ $_ := set $endpoint $key $value }}{{ end }}
{{- end }}
{{- if not (include "wfmend.secure" .) }}
{{- $endpoint = merge (dict "port" "http" "scheme" "http") (omit $endpoint "authorization" "tlsConfig") }}
{{- else if $values.tokenSecretName }}
{{- $_ := set $endpoint.authorization.credentials "name" $values.tokenSecretName }}
{{- else }}
{{- $_ := set $endpoint.authorization.credentials "name" (print (include "wfmend.name" .) "-scraper") }}
{{- include "wfmend.objects" (list . "scraper") }}
{{- end }}
{{- $_ := set $monitor.spec "endpoints" (list $endpoint) }}
---
{{ toYaml $monitor }}
{{- end }}
