name: excused-no-link
about: A group that is closed from outside has no outboundNodes, so the DAG does not see a later step fail.
mustEndRed: true
actions:
- {command: argo retry}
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
    - [{name: optional, template: optional, continueOn: {failed: true, error: true}}]
    - [{name: verify, template: verify}]
  - name: optional
    dag:
      tasks:
      - {name: gen, template: gen}
      - {name: use, template: use, dependencies: [gen], arguments: {parameters: [{name: v, value: "{{tasks.gen.outputs.parameters.word}}"}]}}
  - name: gen
    steps:
    - [{name: make, template: make}]
    retryStrategy: {limit: "1"}
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{steps.make.outputs.parameters.word}}"}}]}
  - {name: make, pod: {failure: exit, exitCode: 1, runs: [0], tries: [0], outputs: true}}
  - {name: use, pod: {failure: exit, exitCode: 1, runs: [0]}, inputs: {parameters: [{name: v}]}}
  - {name: verify, pod: {failure: exit, exitCode: 1}}
  - {name: side, pod: {}}
  - {name: ship, pod: {}}
