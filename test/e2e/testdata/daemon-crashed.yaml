# The daemon dies by itself while its client runs, with the exit code of one that was stopped.
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: daemon-crashed-
spec:
  entrypoint: main
  podGC: {strategy: OnWorkflowCompletion}
  templates:
  - name: main
    dag:
      tasks:
      - {name: db, template: db}
      - {name: client, template: client, depends: db}
  - name: db
    daemon: true
    container: {image: busybox, imagePullPolicy: IfNotPresent, command: [sh, -c, sleep 20; exit 143]}
  - name: client
    container: {image: busybox, imagePullPolicy: IfNotPresent, command: [sleep, "40"]}
