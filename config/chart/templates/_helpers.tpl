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
{{- $labels := include "wfmend.selector" . | fromYaml -}}
{{- $_ := set $labels "app.kubernetes.io/managed-by" .Release.Service -}}
{{- $_ := set $labels "app.kubernetes.io/version" (include "wfmend.labelValue" .Chart.AppVersion) -}}
{{- $_ := set $labels "helm.sh/chart" (include "wfmend.labelValue" (print .Chart.Name "-" .Chart.Version)) -}}
{{- merge $labels (.Values.commonLabels | default dict) | toYaml -}}
{{- end -}}

{{- define "wfmend.labelValue" -}}
{{- . | replace "+" "_" | trunc 63 | trimAll "-_." -}}
{{- end -}}

{{- /* Prints a value as it was typed. Helm reads a file's numbers as floats, which print as 1.234567e+06. */ -}}
{{- define "wfmend.text" -}}
{{- if kindIs "string" . }}{{ . }}{{ else if not (kindIs "invalid" .) }}{{ toJson . }}{{ end -}}
{{- end -}}

{{- define "wfmend.monitoringMetadata" -}}
name: {{ include "wfmend.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- merge (include "wfmend.labels" . | fromYaml) (.Values.monitoring.labels | default dict) | toYaml | nindent 2 }}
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
{{- if eq .kind "Secret" -}}
{{- $_ := set .metadata.annotations "kubernetes.io/service-account.name" .metadata.name -}}
{{- end -}}
{{- if has .kind (list "Role" "RoleBinding" "Secret" "ServiceAccount") -}}
{{- $_ := set .metadata "namespace" $.Release.Namespace -}}
{{- end -}}
{{- $_ := set .metadata "labels" (merge (include "wfmend.labels" $ | fromYaml) (.metadata.labels | default dict)) }}
---
{{ toYaml $object }}
{{- end -}}
{{- end -}}
{{- end -}}
