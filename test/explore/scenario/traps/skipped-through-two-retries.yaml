name: skipped-through-two-retries
about: The first retry keeps a task Skipped over an old status, and the second must not succeed without it.
actions:
- {command: argo retry}
- {command: wfmend retry}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: job, template: job}
      - {name: deploy, template: deploy, depends: "job || job.Failed", when: "{{tasks.job.status}} == Succeeded"}
      - {name: report, template: report, depends: "job || job.Failed"}
  - name: job
    steps:
    - [{name: work, template: work}]
    retryStrategy: {limit: "1"}
  - {name: work, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: report, pod: {failure: exit, exitCode: 1, runs: [0, 1]}}
  - {name: deploy, pod: {}}
