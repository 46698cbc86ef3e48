name: attempt-after-error
about: A second retry goes on with an attempt that Argo began by mistake after an Error.
actions:
- {command: argo retry}
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: job, template: job}
      - {name: side, template: side}
      - {name: undo, template: ok, depends: job.Errored && side}
      - {name: aa, template: aa}
      - {name: ab, template: ok, depends: aa && (side || side.Failed)}
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: c, depends: b}
  - name: job
    retryStrategy: {limit: "2"}
    dag:
      tasks:
      - {name: x, template: x}
      - {name: y, template: y, depends: x}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - name: aa
    steps:
    - [{name: audit, template: audit}]
  - name: audit
    dag:
      tasks:
      - {name: scan, template: scan}
      - {name: alert, template: ok, depends: scan.Failed}
      - {name: sign, template: ok, depends: scan}
  - {name: x, pod: {failure: exit, tries: [0], exitCode: 1}}
  - {name: y, pod: {failure: executor, outputs: true}}
  - {name: side, pod: {failure: exit, seconds: 6, exitCode: 1, runs: [0, 1]}}
  - {name: c, pod: {failure: exit, exitCode: 1, runs: [0, 1]}}
  - {name: scan, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
