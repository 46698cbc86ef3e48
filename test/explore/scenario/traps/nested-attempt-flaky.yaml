name: nested-attempt-flaky
about: A DAG ends in a Retry node whose last attempt is an abandoned one, so nothing links the task after that DAG.
mustEndRed: true
actions:
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: build, template: build}
      - {name: docs, template: ok}
      - {name: test, template: test, depends: build}
      - {name: ship, template: ok, depends: "test && docs"}
  - name: build
    dag:
      tasks:
      - {name: job, template: job}
  - name: job
    retryStrategy: {limit: "2"}
    steps:
    - [{name: compile, template: compile}]
  - {name: compile, pod: {failure: exit, exitCode: 1, runs: [0], tries: [0]}}
  - {name: test, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
