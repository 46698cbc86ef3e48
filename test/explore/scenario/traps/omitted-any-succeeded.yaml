name: omitted-any-succeeded
about: The retry keeps a task Omitted whose depends asks about the items of a loop that then succeeds.
actions:
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: job, template: job, withItems: [1, 2]}
      - {name: deploy, template: deploy, depends: job.AnySucceeded}
      - {name: cleanup, template: cleanup, depends: "job || job.Failed"}
  - name: job
    steps:
    - [{name: work, template: work}]
    retryStrategy: {limit: "1"}
  - {name: work, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: cleanup, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: deploy, pod: {}}
