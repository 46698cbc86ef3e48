name: link-order-later
about: The retry changes the order of two links, and the second failure is yet to come.
actions:
- {command: "argo retry"}
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: stage, template: stage, continueOn: {error: true}}]
    - [{name: publish, template: ok}]
  - name: stage
    dag:
      tasks:
      - {name: x, template: bad}
      - {name: aa, template: ok, dependencies: [x], continueOn: {failed: true}}
      - {name: o1, template: ok, dependencies: [x]}
      - {name: o2, template: ok, dependencies: [o1]}
      - {name: o3, template: ok, dependencies: [o2]}
      - {name: o4, template: ok, dependencies: [o3]}
      - {name: o5, template: ok, dependencies: [o4]}
      - {name: o6, template: ok, dependencies: [o5]}
      - {name: why, template: why}
      - {name: sign, template: ok, dependencies: [o6, why]}
  - name: why
    dag:
      tasks:
      - {name: mid, template: mid}
      - {name: d, template: errs, depends: mid}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: errs, pod: {failure: executor}}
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
