{{- $secure := include "wfmend.secure" . }}
{{- $secrets := dict }}
{{- with .Values.database.secretName }}{{ $_ := set $secrets "database" . }}{{ end }}
{{- with and $secure .Values.metrics.certSecretName }}{{ $_ := set $secrets "metrics" . }}{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "wfmend.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "wfmend.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "wfmend.selector" . | nindent 6 }}
  template:
    metadata: {{- include "wfmend.podMetadata" (list . "wfmend") | nindent 6 }}
    spec:
      serviceAccountName: {{ include "wfmend.name" . }}
      {{- include "wfmend.pod" . | nindent 6 }}
      {{- if gt (int .Values.replicas) 1 }}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {{- include "wfmend.selector" . | nindent 12 }}
      {{- end }}
      containers:
      - {{- include "wfmend.container" . | nindent 8 }}
        args:
        - run
        - --leader-elect
        {{- if .Values.namespaced.enabled }}
        - --namespace=$(POD_NAMESPACE)
        - --mode={{ .Values.namespaced.mode }}
        {{- end }}
        {{- if not $secure }}
        - --metrics-secure=false
        - --metrics-bind-address=:8080
        {{- end }}
        {{- if $secrets.metrics }}
        - --metrics-cert-path=/etc/wfmend/metrics
        {{- end }}
        {{- if $secrets.database }}
        {{- include "wfmend.databaseArgs" . | nindent 8 }}
        {{- with .Values.database.table }}
        - {{ print "--database-table=" . | quote }}
        {{- end }}
        {{- end }}
        {{- with include "wfmend.lastArgs" (list . .Values.extraArgs) }}
        {{- trim . | nindent 8 }}
        {{- end }}
        env: {{- include "wfmend.env" .Values.extraEnv | nindent 8 }}
        {{- if .Values.namespaced.enabled }}
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.namespace
        {{- end }}
        ports:
        - name: metrics
          containerPort: {{ if $secure }}8443{{ else }}8080{{ end }}
          protocol: TCP
        - name: probes
          containerPort: 8081
          protocol: TCP
        livenessProbe:
          httpGet:
            path: /healthz
            port: probes
          periodSeconds: 20
          timeoutSeconds: 5
        readinessProbe:
          httpGet:
            path: /readyz
            port: probes
          periodSeconds: 5
          timeoutSeconds: 5
        resources: {{- toYaml .Values.resources | nindent 10 }}
      {{- if $secrets }}
        volumeMounts:
        {{- range $volume, $_ := $secrets }}
        - name: {{ $volume }}
          mountPath: /etc/wfmend/{{ $volume }}
          readOnly: true
        {{- end }}
      volumes:
      {{- range $volume, $secret := $secrets }}
      - name: {{ $volume }}
        secret:
          secretName: {{ quote $secret }}
      {{- end }}
      {{- end }}
