name: flattened-later
about: A mistaken attempt drops out of a task's last steps, and Argo has yet to link a Skipped target from those.
mustEndRed: true
actions: [{command: argo retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: gate, template: gate}
      - {name: ship, template: ok, dependencies: [gate], when: "1 == 2"}
  - name: gate
    dag:
      tasks:
      - {name: stage, template: stage}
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
