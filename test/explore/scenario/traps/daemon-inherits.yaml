name: daemon-inherits
about: A running daemon is the target of a DAG, and inherits a failure by the order of the links.
actions: [{command: "argo retry"}]
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: stage, template: stage, continueOn: {error: true}}]
    - [{name: publish, template: ok}]
  - name: stage
    dag:
      tasks:
      - {name: checks, template: checks}
      - {name: serve, template: serve, depends: checks.Failed}
      - {name: mid, template: mid}
  - name: checks
    steps:
    - [{name: test, template: bad}, {name: upload, template: errs}]
  - {name: errs, retryStrategy: {limit: "0"}, pod: {failure: executor}}
  - {name: serve, pod: {daemon: true, failure: exit, exitCode: 1, seconds: 2, runs: [0]}}
  - name: mid
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: cfail, depends: b}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: cfail, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
