name: skipped-stays
about: The retry keeps a task Skipped whose condition read a status that then changes.
actions:
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: job, template: job}
      - {name: deploy, template: deploy, depends: "job || job.Failed", when: "{{tasks.job.status}} == Succeeded"}
      - {name: cleanup, template: cleanup, depends: "job || job.Failed"}
  - name: job
    steps:
    - [{name: work, template: work}]
    retryStrategy: {limit: "1"}
  - {name: work, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: cleanup, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: deploy, pod: {}}
