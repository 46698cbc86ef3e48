# The group's first attempt fails and its second passes. `argo retry` reopens the first and never returns to it.
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: retry-strands-
spec:
  entrypoint: main
  arguments:
    parameters: [{name: code, value: "1"}]
  templates:
  - name: main
    dag:
      failFast: false
      tasks:
      - {name: group, template: group}
      - {name: gate, template: gate, depends: group}
  - name: group
    retryStrategy: {limit: "2"}
    dag:
      tasks:
      - {name: ok, template: ok}
      - name: flaky
        template: flaky
        depends: ok
        arguments:
          parameters: [{name: try, value: "{{retries}}"}]
  - name: flaky
    inputs:
      parameters: [{name: try}]
    container: {image: busybox, imagePullPolicy: IfNotPresent, command: [sh, -c, "[ {{inputs.parameters.try}} != 0 ]"]}
  - name: ok
    container: {image: busybox, imagePullPolicy: IfNotPresent, command: ["true"]}
  - name: gate
    container: {image: busybox, imagePullPolicy: IfNotPresent, command: [sh, -c, "exit {{workflow.parameters.code}}"]}
