name: invented-failure-reruns
about: A failure written for work that never ran would make the retryStrategy run charge again.
mustEndRed: true
actions:
- {command: argo stop, during: long}
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: charge, template: charge}]
    - [{name: gen, template: gen}]
    - [{name: long, template: long}]
    - [{name: use, template: use, arguments: {parameters: [{name: v, value: "{{steps.gen.outputs.parameters.word}}"}]}}]
    retryStrategy: {limit: "3"}
  - name: gen
    steps:
    - [{name: make, template: make}]
    retryStrategy: {limit: "1"}
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{steps.make.outputs.parameters.word}}"}}]}
  - {name: make, pod: {failure: exit, exitCode: 1, runs: [0], tries: [0], outputs: true}}
  - {name: charge, pod: {}}
  - {name: long, pod: {seconds: 8}}
  - {name: use, pod: {}, inputs: {parameters: [{name: v}]}}
