{{- define "wfmend.name" -}}
{{- $name := ternary .Release.Name (printf "%s-wfmend" .Release.Name) (contains "wfmend" .Release.Name) -}}
{{- /* A CronJob's name has 52 characters, and ours ends in -archive. */ -}}
{{- .Values.fullnameOverride | default $name | trunc 44 | trimSuffix "-" -}}
{{- end -}}

{{- define "wfmend.selector" -}}
app.kubernetes.io/name: wfmend
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "wfmend.labels" -}}
{{ include "wfmend.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- /* Not empty if metrics are served over TLS. */ -}}
{{- define "wfmend.secure" -}}
{{- if and .Values.metrics.secure (not .Values.namespaced.enabled) }}true{{ end -}}
{{- end -}}

{{- /* Takes the root and a name in files/, and renders that file's objects under this release's names. */ -}}
{{- define "wfmend.objects" -}}
{{- $ := index . 0 -}}
{{- $name := include "wfmend.name" $ -}}
{{- range $.Files.Get (printf "files/%s.yaml" (index . 1)) | splitList "\n---\n" -}}
{{- with $object := fromYaml . -}}
{{- $named := concat (list .metadata .roleRef) (.subjects | default list) | compact -}}
{{- range $named -}}
{{- $_ := set . "name" (print $name (trimPrefix "wfmend" .name)) -}}
{{- end -}}
{{- range .subjects -}}
{{- $_ := set . "namespace" $.Release.Namespace -}}
{{- end -}}
{{- if eq .kind "ValidatingAdmissionPolicyBinding" -}}
{{- $_ := set .spec "policyName" $name -}}
{{- end -}}
{{- if has .kind (list "Role" "RoleBinding" "ServiceAccount") -}}
{{- $_ := set .metadata "namespace" $.Release.Namespace -}}
{{- end -}}
{{- $_ := set .metadata "labels" (merge (include "wfmend.labels" $ | fromYaml) (.metadata.labels | default dict)) }}
---
{{ toYaml $object }}
{{- end -}}
{{- end -}}
{{- end -}}

{{- /* What the operator's and the CronJob's pods share. */ -}}
{{- define "wfmend.pod" -}}
securityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
{{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- if $value }}
{{ dict $key $value | toYaml }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "wfmend.container" -}}
name: wfmend
image: {{ printf "%s:%v" .Values.image.repository .Values.image.tag | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
terminationMessagePolicy: FallbackToLogsOnError
{{- end -}}

{{- define "wfmend.memoryLimit" -}}
- name: GOMEMLIMIT
  valueFrom:
    resourceFieldRef:
      resource: limits.memory
      divisor: "1"
{{- end -}}

{{- define "wfmend.databaseArgs" -}}
- --database-url-file=/etc/wfmend/database/url
{{- with .Values.database.clusterName }}
- {{ print "--database-cluster-name=" . | quote }}
{{- end }}
{{- end -}}
