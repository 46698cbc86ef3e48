name: other-failure-lost
about: Once the reopened group is closed, Argo overlooks a task that has failed under failFast.
mustEndRed: true
actions:
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: b, dependencies: [inner]}
      - {name: c, template: c, dependencies: [b]}
      - {name: tests, template: tests, dependencies: [c]}
      - {name: side, template: side}
      - {name: ship, template: ship, dependencies: [tests, side]}
  - name: inner
    dag:
      tasks:
      - {name: a, template: a}
  - {name: a, pod: {}}
  - {name: b, pod: {}}
  - {name: c, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - name: tests
    steps:
    - [{name: t1, template: t1}, {name: t2, template: t2}]
    failFast: true
  - {name: t1, pod: {failure: exit, exitCode: 1}}
  - {name: t2, pod: {}}
  - {name: side, pod: {}}
  - {name: ship, pod: {}}
