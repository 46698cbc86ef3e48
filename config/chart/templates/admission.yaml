{{- if and .Values.admissionPolicy.enabled (not .Values.namespaced.enabled) }}
{{- include "wfmend.objects" (list . "admission") }}
{{- end }}
