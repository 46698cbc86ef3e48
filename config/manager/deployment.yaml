apiVersion: apps/v1
kind: Deployment
metadata:
  name: wfmend
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: wfmend
  template:
    metadata:
      labels:
        app.kubernetes.io/name: wfmend
    spec:
      serviceAccountName: wfmend
      nodeSelector:
        kubernetes.io/os: linux
      # The image names its user, which leaves OpenShift free to pick another.
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: wfmend
        image: wfmend:dev
        imagePullPolicy: IfNotPresent
        args:
        - run
        - --leader-elect
        env:
        - name: GOMEMLIMIT
          valueFrom:
            resourceFieldRef:
              resource: limits.memory
              divisor: "1"
        ports:
        - name: metrics
          containerPort: 8443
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
