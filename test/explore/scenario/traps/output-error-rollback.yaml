name: output-error-rollback
about: A rollback is due after an error that continueOn excuses only after a retry.
actions: [{command: "argo retry"}]
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: stage, template: stage}
      - {name: rollback, template: ok, depends: "stage.Failed && gate"}
      - {name: gate, template: gate}
      - {name: build, template: build}
      - {name: test, template: ok, depends: build}
  - {name: gate, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - name: build
    retryStrategy: {limit: "0"}
    dag:
      tasks:
      - {name: compile, template: errs}
  - {name: errs, pod: {failure: executor}}
  - name: stage
    steps:
    - [{name: report, template: report, continueOn: {error: true}}, {name: side, template: once}]
  - name: report
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{steps.scan.outputs.parameters.word}}"}}]}
    steps:
    - [{name: scan, template: scan, continueOn: {error: true}}]
    - [{name: tidy, template: slow}]
  - name: scan
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{tasks.run.outputs.parameters.word}}"}}]}
    dag:
      tasks:
      - {name: run, template: badout}
  - {name: badout, pod: {failure: executor, outputs: true}}
  - {name: slow, pod: {seconds: 10}}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: ok, pod: {}}
