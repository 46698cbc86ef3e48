name: inner-excused-link
about: A Skipped target has no link from an excused last step.
actions: [{command: argo retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: build, template: build}
      - {name: docs, template: ok}
      - {name: ship, template: ok, dependencies: [build, docs], when: "1 == 2"}
  - name: build
    steps:
    - [{name: job, template: job}]
  - name: job
    retryStrategy: {limit: "2"}
    steps:
    - [{name: compile, template: flaky}]
    - [{name: test, template: bad, continueOn: {failed: true}}]
  - {name: flaky, pod: {failure: exit, exitCode: 1, runs: [0], tries: [0]}}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
