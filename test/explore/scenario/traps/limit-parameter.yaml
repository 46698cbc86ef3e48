name: limit-parameter
about: A second retry goes on with an attempt past the limit.
actions: [{command: argo retry}, {command: argo retry}]
spec:
  entrypoint: main
  arguments: {parameters: [{name: retries, value: "1"}]}
  templates:
  - name: main
    steps:
    - [{name: job, template: job}, {name: side, template: side}]
  - name: job
    retryStrategy: {limit: "{{workflow.parameters.retries}}"}
    steps:
    - [{name: prep, template: prep}]
    - [{name: charge, template: ok}]
    - [{name: y, template: y}]
  - name: prep
    dag:
      tasks:
      - {name: opt, template: opt}
      - {name: extra, template: ok, when: "1 == 2", depends: opt}
      - {name: fetch, template: fetch, depends: extra}
  - name: opt
    dag:
      tasks:
      - {name: a, template: ok, when: "1 == 2"}
  - {name: fetch, pod: {failure: exit, exitCode: 1, runs: [1]}}
  - {name: y, pod: {failure: exit, exitCode: 1, runs: [0, 1]}}
  - {name: side, pod: {failure: exit, exitCode: 1, seconds: 9, runs: [0]}}
  - {name: ok, pod: {}}
