name: old-input
about: A group failed over an old input, and a second retry deleted the steps that would show this.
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
      - {name: job, template: job, arguments: {parameters: [{name: x, value: "{{tasks.probe.outputs.parameters.word}}"}]}, depends: probe}
      - {name: z, template: z, depends: probe && (job || job.Failed)}
      - {name: last, template: last, depends: z}
  - name: probe
    retryStrategy: {limit: "0"}
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{tasks.p.exitCode}}"}}]}
    dag:
      tasks:
      - {name: p, template: p, continueOn: {failed: true, error: true}}
  - name: job
    inputs: {parameters: [{name: x}]}
    retryStrategy: {limit: "0"}
    dag:
      tasks:
      - {name: old, template: old, when: "{{inputs.parameters.x}} != 0"}
      - {name: new, template: new, depends: old}
  - {name: p, pod: {failure: exit, seconds: 6, exitCode: 1, runs: [0]}}
  - {name: old, pod: {failure: exit, exitCode: 1}}
  - {name: new, pod: {failure: executor}}
  - {name: z, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: last, pod: {failure: exit, exitCode: 1, runs: [1]}}
  - {name: ok, pod: {}}
