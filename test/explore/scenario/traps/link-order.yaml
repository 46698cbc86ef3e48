name: link-order
about: The retry changes the order of two links, so a DAG would end as Error, which is excused.
actions:
- {command: "argo retry"}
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
      - {name: mid, template: mid}
      - {name: checks, template: checks}
      - {name: sign, template: ok, depends: "checks && mid"}
  - name: checks
    steps:
    - [{name: test, template: bad}, {name: upload, template: errs}]
  - {name: bad, pod: {failure: exit, exitCode: 1}}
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
  - {name: ok, pod: {}}
