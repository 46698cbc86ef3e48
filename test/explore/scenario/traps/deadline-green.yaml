name: deadline-green
about: A hung attempt will fail by inheriting an excused failure, and the hang has used up the deadline for the next one, which is an Error.
mustEndRed: true
actions: [{command: argo retry}]
spec:
  entrypoint: main
  activeDeadlineSeconds: 35
  templates:
  - name: main
    steps:
    - [{name: sync, template: sync, continueOn: {failed: true}}, {name: side, template: side}]
  - name: sync
    retryStrategy: {limit: "1"}
    dag:
      tasks:
      - {name: abort, template: broken, when: "{{retries}} == 1"}
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: errs, depends: b}
      - {name: push, template: push, depends: c}
      - {name: alert, template: ok, depends: push.Failed}
  - name: push
    steps:
    - [{name: try, template: bad, when: "1 == 1", continueOn: {failed: true}}]
  - {name: broken, pod: {failure: executor}}
  - {name: errs, pod: {failure: executor, seconds: 3, runs: [0]}}
  - {name: side, pod: {failure: exit, exitCode: 1, seconds: 26, runs: [0]}}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: ok, pod: {}}
