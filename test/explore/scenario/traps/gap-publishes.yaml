name: gap-publishes
about: A mistaken attempt cuts the links inside a task, so a Skipped target does not inherit the excused failure after the cut.
actions: [{command: argo retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: ci, template: ci}]
    - [{name: publish, template: ok}]
  - name: ci
    dag:
      tasks:
      - {name: stage, template: stage, continueOn: {failed: true}}
      - {name: docs, template: ok}
      - {name: ship, template: ok, dependencies: [stage, docs], when: "1 == 2"}
  - name: stage
    steps:
    - [{name: build, template: build}]
    - [{name: test, template: bad}]
  - name: build
    steps:
    - [{name: job, template: job}]
  - name: job
    retryStrategy: {limit: "1"}
    steps:
    - [{name: compile, template: once}]
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
