name: replaced-link-order
about: Reordered links end an attempt as Error, so Argo makes another that a fresh run does not.
actions: [{command: argo retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: stage, template: stage}, {name: mid, template: mid}]
    - [{name: publish, template: ok}]
  - name: stage
    retryStrategy: {limit: "1", retryPolicy: OnError}
    dag:
      tasks:
      - {name: checks, template: checks}
      - {name: sign, template: ok, depends: checks}
  - name: checks
    steps:
    - [{name: test, template: test}, {name: upload, template: errs}]
  - {name: test, pod: {failure: exit, exitCode: 1, tries: [0]}}
  - {name: errs, retryStrategy: {limit: "0"}, pod: {failure: executor, tries: [0]}}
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
