name: spec-slot-one
about: A mistaken attempt takes the places of the spec's parallelism, so Argo closes a loop of unknown length with only its skipped item.
mustEndRed: true
actions: [{command: argo retry}]
spec:
  entrypoint: main
  parallelism: 1
  templates:
  - name: main
    dag:
      tasks:
      - {name: stage, template: stage, arguments: {parameters: [{name: list, value: '["dev","prod"]'}]}}
      - {name: ship, template: ok, depends: stage}
  - name: stage
    inputs: {parameters: [{name: list}]}
    steps:
    - [{name: job, template: job}]
    - [{name: verify, template: bad, withParam: "{{inputs.parameters.list}}", when: "{{item}} != dev"}]
  - name: job
    retryStrategy: {limit: "1"}
    steps:
    - [{name: f, template: once}]
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0], seconds: 4}}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
