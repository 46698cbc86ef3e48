name: lost-item
about: Argo 3.5 deletes an excused item and leaves its step group closed, and only an input says how many items there were.
mustEndRed: true
actions: [{command: argo retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: flaky, template: flaky}
      - {name: l, template: l, arguments: {parameters: [{name: l, value: '["p","q"]'}]}}
      - {name: b, template: ok, depends: l, when: "1 == 2"}
  - name: l
    inputs: {parameters: [{name: l}]}
    steps:
    - [{name: t, template: item, withParam: "{{inputs.parameters.l}}", continueOn: {failed: true}}]
  - {name: item, pod: {failure: exit, exitCode: 1, items: [1]}}
  - {name: ok, pod: {}}
  - {name: first, pod: {failure: exit, exitCode: 1, runs: [0], tries: [0]}}
  - name: flaky
    retryStrategy: {limit: "1"}
    steps: [[{name: f, template: first}]]
