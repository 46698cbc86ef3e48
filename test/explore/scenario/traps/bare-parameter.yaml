name: bare-parameter
about: An output reads the status of a step without braces, and gets that of an attempt made by mistake.
mustEndRed: true
actions:
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: stage, template: stage}]
    - [{name: verify, template: verify, when: "{{steps.stage.outputs.parameters.result}} == Succeeded"}]
  - name: stage
    outputs: {parameters: [{name: result, valueFrom: {parameter: "steps.job.status"}}]}
    steps:
    - [{name: job, template: job}]
    - [{name: mid, template: mid}]
  - name: job
    steps:
    - [{name: prep, template: ok}]
    - [{name: work, template: work}]
    retryStrategy: {limit: "2"}
  - {name: work, pod: {failure: exit, exitCode: 1, runs: [0], tries: [0]}}
  - name: mid
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: c, depends: b}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: c, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: verify, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
