name: flattened-omitted
about: A mistaken attempt two templates down drops out of a task's last steps, so an Omitted handler inherits no failure.
mustEndRed: true
actions: [{command: argo retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: stage, template: stage}
      - {name: rollback, template: ok, depends: stage.Failed}
  - name: stage
    steps:
    - [{name: build, template: build, continueOn: {failed: true}}, {name: docs, template: ok}]
  - name: build
    steps:
    - [{name: job, template: job}]
  - name: job
    retryStrategy: {limit: "1"}
    steps:
    - [{name: compile, template: bad}]
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
