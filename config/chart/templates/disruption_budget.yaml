{{- if gt (int .Values.replicas) 1 }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "wfmend.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "wfmend.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "wfmend.selector" . | nindent 6 }}
{{- end }}
