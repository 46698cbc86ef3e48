name: end-when-off
about: End blames a step that the new parameters turn off.
actions:
- command: argo retry -p check=no
spec:
  entrypoint: main
  arguments: {parameters: [{name: check, value: "yes"}]}
  templates:
  - name: main
    steps:
    - [{name: check, template: part, when: "{{workflow.parameters.check}} == yes", arguments: {parameters: [{name: x, value: q}]}}]
    - [{name: ship, template: ok}]
  - name: part
    inputs: {parameters: [{name: x}]}
    dag:
      target: fetch test clean
      tasks:
      - {name: fetch, template: flaky, when: "{{inputs.parameters.x}} == q"}
      - {name: test, template: bad, when: "{{inputs.parameters.x}} == q"}
      - {name: clean, template: ok, depends: test.Failed || test.Skipped}
  - name: flaky
    retryStrategy: {limit: "1"}
    steps: [[{name: f, template: first}]]
  - {name: first, pod: {failure: exit, exitCode: 1, runs: [0], tries: [0]}}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
