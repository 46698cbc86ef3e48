name: status-of-extra-attempt
about: Argo makes an attempt after one has succeeded, and a later step would read its status.
actions:
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: job, template: job}]
    - [{name: mid, template: mid}]
    - [{name: deploy, template: deploy, when: "{{steps.job.status}} == Succeeded"}, {name: rollback, template: rollback, when: "{{steps.job.status}} == Failed"}]
  - name: job
    steps:
    - [{name: prep, template: prep}]
    - [{name: work, template: work}]
    retryStrategy: {limit: "2"}
  - {name: work, pod: {failure: exit, exitCode: 1, runs: [0], tries: [0]}}
  - name: mid
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: b, depends: inner}
      - {name: c, template: c, depends: b}
  - {name: c, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: deploy, pod: {}}
  - {name: rollback, pod: {}}
  - {name: prep, pod: {}}
  - name: inner
    dag:
      tasks:
      - {name: a, template: a}
  - {name: b, pod: {}}
  - {name: a, pod: {}}
