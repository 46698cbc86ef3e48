name: closed-link-order
about: Argo closes an inner DAG as Error by reordered links, and the hang is beside it.
actions: [{command: argo retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: stage, template: stage, continueOn: {error: true}}, {name: mid, template: mid}]
    - [{name: publish, template: ok}]
  - name: stage
    dag:
      tasks:
      - {name: checks, template: checks}
      - {name: sign, template: ok, depends: checks}
  - name: checks
    steps:
    - [{name: test, template: bad}, {name: upload, template: errs}]
  - {name: errs, retryStrategy: {limit: "0"}, pod: {failure: executor}}
  - name: mid
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: once, depends: b}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
