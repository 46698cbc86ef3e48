name: omitted-old-link
about: A kept Omitted task is linked from an excused Error that is no longer a last step.
actions:
- {command: "argo retry"}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: stage, template: stage}
      - {name: undo, template: once, depends: "stage.Errored || stage.Failed"}
  - name: stage
    dag:
      tasks:
      - {name: mid, template: mid}
      - {name: job, template: job}
      - {name: alert, template: ok, depends: job.Errored}
      - {name: ship, template: ok, depends: "job && mid"}
  - name: job
    steps:
    - [{name: fast, template: fast}, {name: optional, template: optional, continueOn: {failed: true, error: true}}]
    - [{name: last, template: ok}]
  - name: optional
    dag:
      tasks:
      - {name: odd, template: ok, when: "1 +"}
  - name: fast
    failFast: true
    steps:
    - [{name: work, template: once}]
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
