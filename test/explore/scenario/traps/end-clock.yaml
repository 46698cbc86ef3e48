name: end-clock
about: After End the exit handler reads a duration that the hang has used up.
actions:
- {command: argo retry}
spec:
  entrypoint: main
  onExit: bye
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
    retryStrategy: {limit: "1"}
    steps:
    - [{name: compile, template: compile}]
  - {name: compile, pod: {failure: exit, exitCode: 1}}
  - {name: test, pod: {}}
  - {name: ok, pod: {}}
  - name: bye
    steps:
    - [{name: page, template: fine, when: "{{workflow.duration}} > 12"}, {name: undo, template: fine, when: "{{workflow.duration}} <= 12"}]
  - {name: fine, pod: {}}
