name: error-spares-sibling
about: An Error over its outputs ends a step group long before the other step could ship. The hang delays that Error, so it ships.
actions: [{command: argo retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: release, template: release}, {name: check, template: check}]
  - name: check
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{tasks.d.exitCode}}"}}]}
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: once, depends: b}
      - {name: d, template: ok, depends: c, when: "1 == 2"}
  - name: release
    dag:
      tasks:
      - {name: build, template: build}
      - {name: ship, template: ok, depends: build}
  - name: build
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: long, depends: b}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: long, pod: {failure: exit, exitCode: 1, seconds: 12, runs: [0]}}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: ok, pod: {}}
