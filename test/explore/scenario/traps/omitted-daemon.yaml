name: omitted-daemon
about: The retry keeps a task Omitted that needs a daemon and a task that then succeeds.
actions:
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: db, template: db}
      - {name: job, template: job}
      - {name: deploy, template: deploy, depends: "db && job"}
      - {name: cleanup, template: cleanup, depends: "job || job.Failed"}
  - {name: db, pod: {daemon: true}}
  - name: job
    steps:
    - [{name: work, template: work}]
    retryStrategy: {limit: "1"}
  - {name: work, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: cleanup, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: deploy, pod: {}}
