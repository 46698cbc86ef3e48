{{- include "wfmend.objects" (list . "manager-rbac") }}
{{- if .Values.namespaced.enabled }}
{{- include "wfmend.objects" (list . "namespaced-rbac") }}
{{- if .Values.namespaced.events }}
{{- include "wfmend.objects" (list . "namespaced-events-rbac") }}
{{- end }}
{{- if .Values.namespaced.taskResults }}
{{- include "wfmend.objects" (list . "namespaced-task-results-rbac") }}
{{- end }}
{{- if .Values.namespaced.policies }}
{{- include "wfmend.objects" (list . "namespaced-policies-rbac") }}
{{- end }}
{{- else }}
{{- include "wfmend.objects" (list . "cluster-rbac") }}
{{- end }}
{{- if include "wfmend.secure" . }}
{{- include "wfmend.objects" (list . "metrics-rbac") }}
{{- end }}
