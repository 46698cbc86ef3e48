apiVersion: batch/v1
kind: CronJob
metadata:
  name: wfmend-archive
  labels:
    app.kubernetes.io/name: wfmend
spec:
  # Hourly over three hours, so that one missed run loses nothing.
  schedule: "17 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      activeDeadlineSeconds: 3000
      backoffLimit: 2
      template:
        metadata:
          labels:
            # Not `wfmend`, or the operator's Service and disruption budget would select these pods.
            app.kubernetes.io/name: wfmend-archive
        spec:
          serviceAccountName: wfmend-archive
          restartPolicy: Never
          nodeSelector:
            kubernetes.io/os: linux
          securityContext:
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
          containers:
          - name: wfmend
            image: wfmend:dev
            imagePullPolicy: IfNotPresent
            args:
            - archive
            - repair
            - --all
            - --yes
            - --opted-in
            - --skip-live
            - --finished-after=3h
            - --database-url-file=/etc/wfmend/database/url
            env:
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef:
                  resource: limits.memory
                  divisor: "1"
            resources:
              requests:
                cpu: 50m
                memory: 128Mi
              limits:
                memory: 512Mi
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities:
                drop: [ALL]
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - name: database
              mountPath: /etc/wfmend/database
              readOnly: true
          volumes:
          - name: database
            secret:
              secretName: wfmend-archive-database
