name: own-error-restart
about: A restart deletes the one success of a DAG that had failed over its own outputs.
actions: [{command: argo retry --restart-successful --node-field-selector displayName=build}]
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: job, template: job, continueOn: {failed: true, error: true}}
      - {name: ship, template: ok, dependencies: [job]}
  - name: job
    retryStrategy: {limit: "0", retryPolicy: Always}
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{tasks.lint.outputs.result}}"}}]}
    dag:
      tasks:
      - {name: build, template: ok}
      - {name: lint, template: ok}
  - {name: second, pod: {failure: exit, exitCode: 1, runs: [1]}}
  - {name: ok, pod: {}}
