{{- $values := .Values.monitoring.prometheusRule }}
{{- if $values.enabled }}
{{- $cronJob := print (include "wfmend.name" .) "-archive" }}
{{- $object := .Files.Get "files/prometheusrule.yaml" | replace "wfmend-archive" $cronJob | fromYaml }}
{{- $_ := set $object "metadata" (include "wfmend.monitoringMetadata" . | fromYaml) }}
{{- $group := first $object.spec.groups }}
{{- $disabled := $values.disabledAlerts | default list }}
{{- $unknown := $disabled }}
{{- $rules := list }}
{{- range $rule := $group.rules }}
{{- $unknown = without $unknown $rule.alert }}
{{- $_ := mergeOverwrite $rule.labels ($values.alertLabels | default dict) }}
{{- with $values.runbookBaseURL }}
{{- $_ := set $rule.annotations "runbook_url" (print (trimSuffix "/" .) "/" (base $rule.annotations.runbook_url)) }}
{{- end }}
{{- if not (has $rule.alert $disabled) }}{{ $rules = append $rules $rule }}{{ end }}
{{- end }}
{{- with $unknown }}
{{- fail (print "monitoring.prometheusRule.disabledAlerts: there is no alert named " (join ", " .)) }}
{{- end }}
{{- $_ := set $group "rules" $rules }}
{{ toYaml $object }}
{{- end }}
