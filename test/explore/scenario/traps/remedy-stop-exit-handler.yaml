name: remedy-stop-exit-handler
about: A DAG hangs in the exit handler, which ignores a stop.
mustEndRed: true
spec:
  entrypoint: main
  onExit: bye
  templates:
  - name: main
    steps:
    - [{name: a, template: a}]
  - {name: a, pod: {}}
  - name: bye
    dag:
      tasks:
      - {name: build, template: build}
      - {name: use, template: use, depends: "build.Succeeded || build.Failed", arguments: {parameters: [{name: v, value: "{{tasks.build.outputs.parameters.word}}"}]}}
  - name: build
    steps:
    - [{name: make, template: make}]
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{steps.make.outputs.parameters.word}}"}}]}
  - {name: make, pod: {failure: exit, exitCode: 1, outputs: true}}
  - {name: use, pod: {}, inputs: {parameters: [{name: v}]}}
