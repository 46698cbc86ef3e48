name: omitted-no-new-link
about: A kept Omitted task has no link from the failure in a new last step.
actions:
- {command: "argo retry"}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: mid, template: mid}
      - {name: job, template: job}
      - {name: alert, template: ok, depends: job.Errored}
      - {name: ship, template: ok, depends: "job && mid"}
  - name: job
    steps:
    - [{name: fast, template: fast}, {name: note, template: ok}]
    - [{name: optional, template: bad, continueOn: {failed: true}}]
  - name: fast
    failFast: true
    steps:
    - [{name: work, template: once}]
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - name: mid
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: once, depends: b}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: ok, pod: {}}
