name: after-kept-fallback
about: The retry keeps a fallback that is no longer due, and a task fails that runs only after that fallback.
actions:
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: c, depends: b}
      - {name: job, template: job}
      - {name: undo, template: ok, depends: job.Failed}
      - {name: verify, template: verify, depends: "undo.Succeeded && c"}
      - {name: ship, template: ok, depends: "job && (verify.Succeeded || verify.Omitted)"}
  - name: job
    retryStrategy: {limit: "0"}
    steps:
    - [{name: work, template: work}]
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: work, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: c, pod: {failure: exit, exitCode: 1, runs: [0], seconds: 6}}
  - {name: verify, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
