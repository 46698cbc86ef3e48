# The group fails, which `depends` excuses. `argo retry` reopens it, and the Workflow then waits for it for ever.
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: retry-hangs-
spec:
  entrypoint: main
  arguments:
    parameters: [{name: code, value: "1"}]
  templates:
  - name: main
    dag:
      tasks:
      - {name: group, template: group}
      - {name: ok, template: ok, depends: group.Failed}
      - {name: gate, template: gate, depends: ok}
  - name: group
    dag:
      tasks:
      - {name: ok, template: ok}
      - {name: bad, template: bad, depends: ok}
  - name: ok
    container: {image: busybox, imagePullPolicy: IfNotPresent, command: ["true"]}
  - name: bad
    container: {image: busybox, imagePullPolicy: IfNotPresent, command: ["false"]}
  - name: gate
    container: {image: busybox, imagePullPolicy: IfNotPresent, command: [sh, -c, "exit {{workflow.parameters.code}}"]}
