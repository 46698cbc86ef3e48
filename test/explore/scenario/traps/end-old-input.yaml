name: end-old-input
about: A group failed only over an old input, so its failure must not end the Workflow.
actions:
- {command: argo retry}
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: probe, template: probe}
      - {name: f, template: f}
      - {name: job, template: job, arguments: {parameters: [{name: x, value: "{{tasks.probe.outputs.parameters.word}}"}]}, depends: probe}
      - {name: z, template: ok, depends: probe && job && f}
  - name: probe
    retryStrategy: {limit: "1", retryPolicy: OnError}
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{tasks.p.exitCode}}"}}]}
    dag:
      tasks:
      - {name: p, template: p, continueOn: {failed: true, error: true}}
  - name: job
    inputs: {parameters: [{name: x}]}
    retryStrategy: {limit: "1", retryPolicy: OnError}
    dag:
      tasks:
      - {name: old, template: old, when: "{{inputs.parameters.x}} != 0"}
      - {name: new, template: new, depends: old}
  - {name: p, pod: {failure: exit, seconds: 6, exitCode: 1, runs: [0]}}
  - {name: old, pod: {failure: exit, exitCode: 1}}
  - {name: new, pod: {}}
  - {name: f, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: ok, pod: {}}
