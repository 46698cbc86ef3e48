name: remedy-missing-output
about: A step waits for an output that will never come. If its group is failed, the DAG misses that.
mustEndRed: true
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: work, template: work}
      - {name: side, template: side}
      - {name: ship, template: ship, dependencies: [work, side]}
  - name: work
    steps:
    - [{name: build, template: build, continueOn: {failed: true}}]
    - [{name: use, template: use, arguments: {parameters: [{name: v, value: "{{steps.build.outputs.parameters.word}}"}]}}]
  - name: build
    steps:
    - [{name: make, template: make}]
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{steps.make.outputs.parameters.word}}"}}]}
  - {name: make, pod: {failure: exit, exitCode: 1, outputs: true}}
  - {name: use, pod: {}, inputs: {parameters: [{name: v}]}}
  - {name: side, pod: {}}
  - {name: ship, pod: {}}
