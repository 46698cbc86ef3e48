name: when-two-retries
about: A second retry gives a reopened task a new start, which hides that its when was decided before the first.
mustEndRed: true
actions:
- {command: argo retry}
- {command: argo retry}
- {command: wfmend retry}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: job, template: job}
      - {name: fallback, template: fallback, depends: "job || job.Failed", when: "{{tasks.job.status}} == Failed"}
      - {name: prep, template: work}
      - {name: mid, template: mid, depends: prep}
      - {name: announce, template: ok, depends: "fallback.Succeeded && mid"}
      - {name: verify, template: verify, depends: "fallback.Skipped && mid"}
  - name: job
    retryStrategy: {limit: "0"}
    steps:
    - [{name: work, template: work}]
  - name: fallback
    steps:
    - [{name: push, template: push}]
  - {name: push, pod: {failure: exit, exitCode: 1, runs: [0, 1]}}
  - {name: work, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - name: mid
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: c, depends: b}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: verify, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
  - {name: c, pod: {failure: exit, exitCode: 1, runs: [1]}}
