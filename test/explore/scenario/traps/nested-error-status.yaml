name: nested-error-status
about: An Error in the attempt of a nested Retry node ends the Workflow as Error. End writes Failed.
actions:
- {command: argo retry}
spec:
  entrypoint: main
  onExit: bye
  templates:
  - name: main
    dag:
      tasks:
      - {name: lint, template: lint}
      - {name: report, template: ok, depends: lint}
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: c, depends: b}
  - name: lint
    steps:
    - [{name: job, template: job}]
  - name: job
    retryStrategy: {limit: "0"}
    steps:
    - [{name: work, template: work}]
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - name: bye
    steps:
    - [{name: rollback, template: ok, when: "{{workflow.status}} == Failed"}]
  - {name: work, pod: {failure: executor, outputs: true}}
  - {name: c, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: ok, pod: {}}
