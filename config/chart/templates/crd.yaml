{{- if and .Values.crd.install (not .Values.namespaced.enabled) }}
{{- /* A template, since Helm never upgrades crds/. Kept, since other releases may obey its policies. */}}
{{- $crd := .Files.Get "files/crd.yaml" | fromYaml }}
{{- $_ := set $crd.metadata "labels" (include "wfmend.labels" . | fromYaml) }}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
{{ toYaml $crd }}
{{- end }}
