{{- /* What the operator's and the CronJob's pods share. */ -}}

{{- /* Takes the root and the value of app.kubernetes.io/name, by which the operator's Service selects its pods. */ -}}
{{- define "wfmend.podMetadata" -}}
{{- $ := index . 0 -}}
{{- $selector := set (include "wfmend.selector" $ | fromYaml) "app.kubernetes.io/name" (index . 1) -}}
labels: {{- merge $selector ($.Values.podLabels | default dict) (include "wfmend.labels" $ | fromYaml) | toYaml | nindent 2 }}
{{- with $.Values.podAnnotations }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{- define "wfmend.pod" -}}
{{- $restricted := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") -}}
securityContext: {{- mergeOverwrite $restricted (.Values.podSecurityContext | default dict) | toYaml | nindent 2 }}
{{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- if $value }}
{{ dict $key $value | toYaml }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "wfmend.image" -}}
{{ .Values.image.repository }}:{{ include "wfmend.text" .Values.image.tag | default .Chart.AppVersion }}
{{- with .Values.image.digest }}@{{ . }}{{ end }}
{{- end -}}

{{- define "wfmend.container" -}}
{{- $restricted := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" (dict "drop" (list "ALL")) -}}
name: wfmend
image: {{ include "wfmend.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext: {{- mergeOverwrite $restricted (.Values.securityContext | default dict) | toYaml | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end -}}

{{- /* Takes the user's variables, and adds GOMEMLIMIT unless it is among them. */ -}}
{{- define "wfmend.env" -}}
{{- $limit := dict "name" "GOMEMLIMIT" "valueFrom" (dict "resourceFieldRef" (dict "resource" "limits.memory" "divisor" "1")) -}}
{{- $added := list $limit -}}
{{- range . -}}
{{- if eq .name "GOMEMLIMIT" }}{{ $added = list }}{{ end -}}
{{- end -}}
{{- concat $added (. | default list) | toYaml -}}
{{- end -}}

{{- define "wfmend.databaseArgs" -}}
- --database-url-file=/etc/wfmend/database/url
{{- with include "wfmend.text" .Values.database.clusterName }}
- {{ print "--database-cluster-name=" . | quote }}
{{- end }}
{{- end -}}

{{- /* Takes the root and a container's extraArgs. The ceilings come last, so that no extra flag lifts them. */ -}}
{{- define "wfmend.lastArgs" -}}
{{- $ := index . 0 -}}
{{- with include "wfmend.text" $.Values.instanceID }}
- {{ print "--instance-id=" . | quote }}
{{- end }}
{{- range index . 1 }}
- {{ include "wfmend.text" . | quote }}
{{- end }}
{{- if $.Values.observeOnly }}
- --observe-only
{{- end }}
{{- if $.Values.acceptLikely }}
- --accept-likely
{{- end }}
{{- with $.Values.disableRules }}
- --disable-rules={{ join "," . }}
{{- end }}
{{- end -}}

{{- /* Takes the operator's extraArgs, and lists the ceilings among them, for the CronJob. */ -}}
{{- define "wfmend.ceilingsAmong" -}}
{{- $ceilings := list -}}
{{- $previous := "" -}}
{{- range . -}}
{{- $arg := include "wfmend.text" . -}}
{{- if or (regexMatch "^--(observe-only|disable-rules)(=|$)" $arg) (eq $previous "--disable-rules") -}}
{{- $ceilings = append $ceilings $arg -}}
{{- end -}}
{{- $previous = $arg -}}
{{- end -}}
{{- toYaml $ceilings -}}
{{- end -}}
