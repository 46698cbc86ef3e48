# Argo stops the daemon. The exit handler keeps the Workflow open for long enough to see the dead pod.
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: daemon-stopped-
spec:
  entrypoint: main
  onExit: bye
  podGC: {strategy: OnWorkflowCompletion}
  templates:
  - name: main
    dag:
      tasks:
      - {name: db, template: db}
      - {name: client, template: client, depends: db}
  - name: db
    daemon: true
    container: {image: busybox, imagePullPolicy: IfNotPresent, command: [sh, -c, exec sleep 600]}
  - name: client
    container: {image: busybox, imagePullPolicy: IfNotPresent, command: [sleep, "4"]}
  - name: bye
    container: {image: busybox, imagePullPolicy: IfNotPresent, command: [sleep, "20"]}
