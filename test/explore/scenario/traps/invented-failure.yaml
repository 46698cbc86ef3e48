name: invented-failure
about: A failure written for work that never ran would let continueOn publish without it.
mustEndRed: true
actions:
- {command: argo stop, during: long}
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: work, template: work, continueOn: {failed: true}}]
    - [{name: publish, template: publish}]
  - name: work
    steps:
    - [{name: gen, template: gen}]
    - [{name: long, template: long}]
    - [{name: use, template: use, arguments: {parameters: [{name: v, value: "{{steps.gen.outputs.parameters.word}}"}]}}]
  - name: gen
    steps:
    - [{name: make, template: make}]
    retryStrategy: {limit: "1"}
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{steps.make.outputs.parameters.word}}"}}]}
  - {name: make, pod: {failure: exit, exitCode: 1, runs: [0], tries: [0], outputs: true}}
  - {name: long, pod: {seconds: 8}}
  - {name: use, pod: {}, inputs: {parameters: [{name: v}]}}
  - {name: publish, pod: {}}
