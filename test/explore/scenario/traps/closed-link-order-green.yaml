name: closed-link-order-green
about: Reordered links let a target inherit the kind of failure that it excuses, so Argo closes its DAG as Succeeded beside the hang.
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
      target: a after t
      tasks:
      - {name: a, template: errs, continueOn: {error: true}}
      - {name: b, template: bad, continueOn: {failed: true}}
      - {name: after, template: ok, dependencies: [b]}
      - {name: t, template: ok, dependencies: [a, b], when: "1 == 2", continueOn: {failed: true}}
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
