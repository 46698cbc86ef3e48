name: item-green
about: A restart deletes an item whose excused failure a Skipped target would inherit.
mustEndRed: true
actions: [{command: "argo retry --restart-successful --node-field-selector displayName=test(0:a)"}]
spec:
  entrypoint: main
  arguments: {parameters: [{name: list, value: '["a","b"]'}]}
  templates:
  - name: main
    inputs: {parameters: [{name: list}]}
    dag:
      tasks:
      - {name: mid, template: mid}
      - {name: test, template: later, withParam: "{{inputs.parameters.list}}", arguments: {parameters: [{name: x, value: "{{item}}"}]}}
      - {name: opt, template: ok, depends: test, when: "1 == 2"}
  - name: later
    inputs: {parameters: [{name: x}]}
    steps: [[{name: run, template: bad, when: "{{inputs.parameters.x}} == a", continueOn: {failed: true}}]]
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
