name: item-restart
about: A restart deletes an item of a loop that Argo 3.6 leaves closed, so that it never runs again.
actions: [{command: "argo retry --restart-successful --node-field-selector displayName=test(0:a)"}]
spec:
  entrypoint: main
  arguments: {parameters: [{name: list, value: '["a","b"]'}]}
  templates:
  - name: main
    dag:
      tasks:
      - {name: mid, template: mid}
      - {name: tests, template: tests, arguments: {parameters: [{name: l, value: "{{workflow.parameters.list}}"}]}}
      - {name: ship, template: ok, depends: mid && tests}
  - name: tests
    inputs: {parameters: [{name: l}]}
    dag:
      tasks:
      - {name: test, template: later, withParam: "{{inputs.parameters.l}}"}
  - name: later
    steps: [[{name: run, template: second}]]
  - {name: second, pod: {failure: exit, exitCode: 1, runs: [1]}}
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
