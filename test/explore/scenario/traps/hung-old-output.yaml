name: hung-old-output
about: A hung DAG has no work left, and would fail with the outputs of its first run.
actions:
- {command: "argo retry"}
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: stage, template: stage}]
    - [{name: ship, template: once}]
  - name: stage
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{steps.build.outputs.parameters.word}}"}}]}
    steps:
    - [{name: build, template: build, continueOn: {failed: true, error: true}}]
  - name: build
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{tasks.b.outputs.parameters.word}}"}}]}
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: lister, dependencies: [inner]}
      - {name: c, template: once, dependencies: [b], continueOn: {failed: true}}
      - {name: d, template: errs, dependencies: [c], when: "{{tasks.c.exitCode}} == 0", continueOn: {failed: true}}
  - {name: lister, pod: {outputs: true}}
  - {name: errs, pod: {failure: executor}}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: ok, pod: {}}
