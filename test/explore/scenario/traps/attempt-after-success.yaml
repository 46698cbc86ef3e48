name: attempt-after-success
about: A second retry goes on with an attempt that Argo began by mistake after a success.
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
      - {name: ship, template: ok, depends: job && side}
  - name: job
    retryStrategy: {limit: "2"}
    steps:
    - [{name: work, template: work}]
    - [{name: notify, template: notify, continueOn: {failed: true}}]
  - {name: work, pod: {failure: exit, tries: [0], exitCode: 1}}
  - {name: notify, pod: {failure: exit, exitCode: 1}}
  - {name: side, pod: {failure: exit, seconds: 6, exitCode: 1, runs: [0, 1]}}
  - {name: ok, pod: {}}
