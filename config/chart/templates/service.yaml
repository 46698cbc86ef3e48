{{- $secure := include "wfmend.secure" . }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "wfmend.name" . }}-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "wfmend.labels" . | nindent 4 }}
spec:
  selector: {{- include "wfmend.selector" . | nindent 4 }}
  ports:
  - name: {{ if $secure }}https{{ else }}http{{ end }}
    port: {{ if $secure }}8443{{ else }}8080{{ end }}
    protocol: TCP
    targetPort: metrics
