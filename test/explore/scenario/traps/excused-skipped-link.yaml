name: excused-skipped-link
about: A Skipped target has no link from an excused failure, which a fresh run passes on.
actions: [{command: argo retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: build, template: build, continueOn: {failed: true}}
      - {name: docs, template: ok}
      - {name: ship, template: ok, dependencies: [build, docs], when: "1 == 2"}
  - name: build
    steps:
    - [{name: job, template: job}]
  - name: job
    retryStrategy: {limit: "1"}
    steps:
    - [{name: compile, template: bad}]
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
