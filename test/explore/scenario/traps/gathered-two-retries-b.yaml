name: gathered-two-retries-b
about: A condition reads a loop while the first retry has one of its items open. The second retry hides when that was.
mustEndRed: true
actions: [{command: argo retry}, {command: argo retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: mid, template: mid}
      - {name: build, template: part, withItems: [p, q]}
      - {name: b, template: ok, depends: build}
      - {name: test, template: bad, depends: b, when: "{{=len(jsonpath(tasks.build.outputs.parameters.word, '$'))}} == 2"}
      - {name: upload, template: twice, depends: build}
  - name: part
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{steps.make.outputs.parameters.word}}"}}]}
    steps:
    - [{name: make, template: lister}]
  - {name: lister, pod: {outputs: true}}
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
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: twice, pod: {failure: exit, exitCode: 1, runs: [0, 1]}}
  - {name: second, pod: {failure: exit, exitCode: 1, runs: [1]}}
