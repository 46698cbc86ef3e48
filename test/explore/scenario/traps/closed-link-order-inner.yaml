name: closed-link-order-inner
about: A Failed and an Error lie inside a task that succeeds, and a Skipped target excuses only the one that the links now reach first.
mustEndRed: true
actions: [{command: argo retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: checks, template: checks}, {name: mid, template: mid}]
    - [{name: publish, template: ok}]
  - name: checks
    dag:
      tasks:
      - {name: x, template: x}
      - {name: t, template: ok, dependencies: [x], when: "1 == 2", continueOn: {error: true}}
  - name: x
    dag:
      target: a b after
      tasks:
      - {name: a, template: bad, continueOn: {failed: true}}
      - {name: b, template: errs, continueOn: {error: true}}
      - {name: after, template: ok, dependencies: [b]}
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
  - {name: errs, pod: {failure: executor}}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: ok, pod: {}}
