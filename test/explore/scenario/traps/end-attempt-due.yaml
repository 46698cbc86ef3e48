name: end-attempt-due
about: A hung attempt would fail by inheriting an excused failure, so another attempt is due.
actions: [{command: argo retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: job, template: job}
      - {name: z, template: ok, depends: job}
      - {name: sync, template: sync}
  - name: sync
    retryStrategy: {limit: "1"}
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: errs, depends: b}
      - {name: push, template: push, depends: c}
      - {name: alert, template: ok, depends: push.Failed}
  - name: push
    steps:
    - [{name: try, template: bad, when: "1 == 1", continueOn: {failed: true}}]
  - {name: errs, pod: {failure: executor, runs: [0]}}
  - name: job
    retryStrategy: {limit: "1", retryPolicy: OnError}
    dag:
      tasks:
      - {name: bad, template: bad}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
