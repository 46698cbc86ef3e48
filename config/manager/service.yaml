apiVersion: v1
kind: Service
metadata:
  name: wfmend-metrics
spec:
  selector:
    app.kubernetes.io/name: wfmend
  ports:
  - name: https
    port: 8443
    protocol: TCP
    targetPort: metrics
