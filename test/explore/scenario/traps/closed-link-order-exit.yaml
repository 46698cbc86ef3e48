name: closed-link-order-exit
about: Reordered links end an inner DAG as Error, and the exit handler reads the status.
actions: [{command: argo retry}]
spec:
  entrypoint: main
  onExit: bye
  templates:
  - name: main
    dag:
      tasks:
      - {name: stage, template: stage}
      - {name: mid, template: mid}
  - name: bye
    steps:
    - [{name: rollback, template: ok, when: "{{workflow.status}} == Failed"}, {name: page, template: ok, when: "{{workflow.status}} == Error"}]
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
