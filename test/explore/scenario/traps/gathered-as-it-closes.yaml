name: gathered-as-it-closes
about: A loop reads the outputs of a loop while one of its items is reopened.
mustEndRed: true
actions:
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: mid, template: mid}
      - {name: build, template: part, withItems: [p, q]}
      - {name: b, template: ok, depends: build}
      - {name: test, template: item, depends: b, withParam: "{{tasks.build.outputs.parameters.word}}"}
      - {name: upload, template: c, depends: build}
  - name: part
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{steps.make.outputs.parameters.word}}"}}]}
    steps:
    - [{name: make, template: lister}]
  - {name: item, pod: {failure: exit, exitCode: 1, items: [1]}}
  - {name: lister, pod: {outputs: true}}
  - name: mid
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: c, depends: b}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: verify, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
  - {name: c, pod: {failure: exit, exitCode: 1, runs: [0]}}
