name: loop-read-two-retries
about: A task reads a loop that the first retry has reopened, and the second retry hides when it did.
mustEndRed: true
actions:
- {command: "argo retry"}
- {command: "argo retry"}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: mid, template: mid}
      - {name: build, template: part, withItems: [p, q]}
      - {name: b, template: ok, depends: build}
      - {name: test, template: reader, depends: b, arguments: {parameters: [{name: size, value: "{{=len(jsonpath(tasks.build.outputs.parameters.word, '$'))}}"}]}}
      - {name: upload, template: once, depends: build}
  - name: mid
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: gateb, template: once}
      - {name: c, template: second, depends: b && gateb}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - name: reader
    inputs: {parameters: [{name: size}]}
    steps:
    - [{name: check, template: bad, when: "{{inputs.parameters.size}} == 2"}, {name: other, template: twice}]
  - name: part
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{steps.make.outputs.parameters.word}}"}}]}
    steps:
    - [{name: make, template: lister}]
  - {name: lister, pod: {outputs: true}}
  - {name: ok, pod: {}}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: twice, pod: {failure: exit, exitCode: 1, runs: [0, 1]}}
  - {name: second, pod: {failure: exit, exitCode: 1, runs: [1]}}
