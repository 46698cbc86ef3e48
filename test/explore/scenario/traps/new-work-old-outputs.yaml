name: new-work-old-outputs
about: A group ran again and Argo never closed it, so it has the outputs of its first run.
mustEndRed: true
actions:
- {command: argo retry}
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: pipe, template: pipe}]
    - [{name: verify, template: verify, when: "{{steps.pipe.outputs.parameters.word}} == 0"}]
  - name: pipe
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{tasks.job.outputs.parameters.word}}"}}]}
    failFast: true
    dag:
      tasks:
      - {name: job, template: job}
      - {name: y, template: y, depends: job}
      - {name: z, template: ok, depends: y}
  - name: job
    retryStrategy: {limit: "1"}
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{tasks.p.exitCode}}"}}]}
    dag:
      tasks:
      - {name: p, template: p, continueOn: {failed: true, error: true}}
  - name: y
    dag:
      tasks:
      - {name: q, template: q}
  - {name: p, pod: {failure: exit, seconds: 5, exitCode: 1, runs: [0]}}
  - {name: q, pod: {failure: exit, exitCode: 1, runs: [0, 1]}}
  - {name: verify, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
