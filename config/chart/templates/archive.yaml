{{- if .Values.archive.enabled }}
{{- if .Values.namespaced.enabled }}
{{- fail "archive.enabled needs a cluster-wide install: the CronJob reads the namespaces' labels" }}
{{- end }}
{{- if eq .Values.archive.secretName .Values.database.secretName }}
{{- fail "archive.secretName must differ from database.secretName: the operator must not hold the right to update the archive" }}
{{- end }}
{{- include "wfmend.objects" (list . "archive-rbac") }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "wfmend.name" . }}-archive
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "wfmend.labels" . | nindent 4 }}
spec:
  schedule: {{ quote .Values.archive.schedule }}
  concurrencyPolicy: Forbid
  {{- if .Values.observeOnly }}
  suspend: true
  {{- end }}
  jobTemplate:
    spec:
      activeDeadlineSeconds: 3000
      backoffLimit: 2
      template:
        metadata:
          labels: {{- merge (dict "app.kubernetes.io/name" "wfmend-archive") .Values.podLabels | toYaml | nindent 12 }}
          {{- with .Values.podAnnotations }}
          annotations: {{- toYaml . | nindent 12 }}
          {{- end }}
        spec:
          serviceAccountName: {{ include "wfmend.name" . }}-archive
          restartPolicy: Never
          {{- include "wfmend.pod" . | nindent 10 }}
          containers:
          - {{- include "wfmend.container" . | nindent 12 }}
            args:
            - archive
            - repair
            - --all
            - --yes
            - --opted-in
            - --skip-live
            - --finished-after={{ .Values.archive.finishedAfter }}
            {{- include "wfmend.databaseArgs" . | nindent 12 }}
            {{- with .Values.instanceID }}
            - {{ print "--instance-id=" . | quote }}
            {{- end }}
            {{- range .Values.archive.extraArgs }}
            - {{ quote . }}
            {{- end }}
            env:
            {{- include "wfmend.memoryLimit" . | nindent 12 }}
            resources: {{- toYaml .Values.archive.resources | nindent 14 }}
            volumeMounts:
            - name: database
              mountPath: /etc/wfmend/database
              readOnly: true
          volumes:
          - name: database
            secret:
              secretName: {{ quote .Values.archive.secretName }}
{{- end }}
