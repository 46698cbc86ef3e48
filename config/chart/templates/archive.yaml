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
        metadata: {{- include "wfmend.podMetadata" (list . "wfmend-archive") | nindent 10 }}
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
            {{- $ceilings := include "wfmend.ceilingsAmong" .Values.extraArgs | fromYamlArray }}
            {{- with include "wfmend.lastArgs" (list . (concat (.Values.archive.extraArgs | default list) $ceilings)) }}
            {{- trim . | nindent 12 }}
            {{- end }}
            env: {{- include "wfmend.env" .Values.archive.extraEnv | nindent 12 }}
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
