name: restart-input-item
about: A restart deletes an item of a loop of unknown length, and leaves the loop closed.
mustEndRed: true
actions:
- {command: "argo retry --restart-successful --node-field-selector displayName=build(1:q)"}
spec:
  entrypoint: main
  arguments: {parameters: [{name: l, value: '["p","q"]'}]}
  templates:
  - name: main
    inputs: {parameters: [{name: l}]}
    dag:
      tasks:
      - {name: mid, template: mid}
      - {name: build, template: part, withParam: "{{inputs.parameters.l}}"}
      - {name: test, template: item, depends: build, withParam: "{{tasks.build.outputs.parameters.word}}"}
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
  - name: part
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{steps.make.outputs.parameters.word}}"}}]}
    steps:
    - [{name: make, template: lister}]
  - {name: lister, pod: {outputs: true}}
  - {name: item, pod: {failure: exit, exitCode: 1, items: [1]}}
  - {name: ok, pod: {}}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
