name: omitted-stay-omitted
about: After the retry a task succeeds and its dependents stay Omitted, so a success would lack their work.
mustEndRed: true
actions:
- {command: argo retry}
spec:
  entrypoint: d1
  templates:
  - name: d1
    dag:
      tasks:
      - {name: s2, template: s2}
      - {name: p11, template: p11, depends: s2}
      - {name: d12, template: d12, depends: s2.Succeeded}
      - {name: gate14, template: gate14, depends: "!s2.Succeeded"}
  - name: s2
    steps:
    - [{name: s3, template: s3, continueOn: {failed: true, error: true}}, {name: p6, template: p6, withItems: [a, b], continueOn: {failed: true}}]
    - [{name: s7, template: s7}]
    retryStrategy: {limit: "1", retryPolicy: Always}
  - name: s3
    steps:
    - [{name: p4, template: p4, continueOn: {failed: true, error: true}}]
    - [{name: p5, template: p5}]
    retryStrategy: {limit: "2", retryPolicy: OnFailure}
  - {name: p4, pod: {failure: exit, exitCode: 1, runs: [0, 1], tries: [0]}}
  - {name: p5, pod: {seconds: 4}, retryStrategy: {limit: "1", retryPolicy: OnFailure}}
  - {name: p6, pod: {outputs: true}}
  - name: s7
    steps:
    - [{name: p8, template: p8}, {name: p9, template: p9}]
    - [{name: p10, template: p10, continueOn: {failed: true}}]
    retryStrategy: {limit: "1", retryPolicy: OnFailure}
  - {name: p8, pod: {seconds: 4, failure: exit, exitCode: 1, runs: [0], outputs: true}}
  - {name: p9, pod: {}, retryStrategy: {limit: "1", retryPolicy: OnFailure}}
  - {name: p10, pod: {seconds: 4, failure: exit, exitCode: 143, tries: [0], outputs: true}}
  - {name: p11, pod: {}}
  - name: d12
    dag:
      tasks:
      - {name: p13, template: p13}
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{tasks.p13.outputs.parameters.word}}"}}, {name: list, valueFrom: {parameter: "{{tasks.p13.outputs.parameters.list}}"}}]}
  - {name: p13, pod: {outputs: true}}
  - {name: gate14, pod: {failure: exit, exitCode: 1, runs: [0]}}
