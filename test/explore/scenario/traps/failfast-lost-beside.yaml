name: failfast-lost-beside
about: failFast fails a template over a replaced attempt. The retry reopens that attempt, so Argo closes the template as Succeeded.
mustEndRed: true
actions:
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: stage, template: stage}, {name: mid, template: mid}]
    - [{name: ship, template: ok}]
  - name: stage
    failFast: true
    steps:
    - [{name: job, template: job}]
  - name: job
    retryStrategy: {limit: "1"}
    dag:
      tasks:
      - {name: work, template: work}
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
