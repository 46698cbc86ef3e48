name: error-beside-skipped
about: A step is an Error beside a skipped one, so the task after their steps may inherit Failed or Error. End must not choose.
actions:
- {command: argo retry}
spec:
  entrypoint: main
  onExit: bye
  templates:
  - name: main
    dag:
      tasks:
      - {name: job, template: job}
      - {name: report, template: ok, depends: job}
      - {name: inner, template: inner}
      - {name: always, template: ok, depends: job.Failed}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: c, depends: b}
  - name: job
    steps:
    - [{name: extra, template: ok, when: "1 == 2"}, {name: work, template: work}]
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - name: bye
    steps:
    - [{name: rollback, template: ok, when: "{{workflow.status}} == Failed"}]
  - {name: work, pod: {failure: executor, outputs: true}}
  - {name: c, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: ok, pod: {}}
