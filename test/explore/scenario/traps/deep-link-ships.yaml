name: deep-link-ships
about: Argo 3.5 cuts a link inside a closed DAG, along which the DAG around it would inherit a failure.
mustEndRed: true
actions: [{command: "argo retry"}]
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: checks, template: checks}]
    - [{name: ship, template: ok}]
  - name: checks
    dag:
      tasks:
      - {name: t, template: t}
      - {name: z, template: ok, dependencies: [t], when: "1 == 2"}
  - name: t
    dag:
      tasks:
      - {name: f, template: pair, continueOn: {failed: true}}
      - {name: k, template: ok, dependencies: [f], when: "1 == 2", continueOn: {failed: true}}
  - name: pair
    steps: [[{name: good, template: ok}, {name: test, template: bad}]]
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
  - {name: ok, pod: {}}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
