name: stale-when-of-group
about: A reopened task keeps the answer of its when, although the output that it read has changed since.
mustEndRed: true
actions:
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: primary, template: primary}
      - {name: fallback, template: fallback, depends: primary, when: "{{tasks.primary.outputs.parameters.result}} == Failed"}
      - {name: mid, template: mid}
      - {name: announce, template: ok, depends: "fallback.Succeeded && mid"}
      - {name: verify, template: verify, depends: "fallback.Skipped && mid"}
  - name: mid
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: c, depends: b}
  - name: primary
    outputs: {parameters: [{name: result, valueFrom: {parameter: "{{steps.try.status}}"}}]}
    steps:
    - [{name: try, template: try, continueOn: {failed: true}}, {name: note, template: ok}]
  - name: try
    failFast: true
    steps:
    - [{name: push, template: c}]
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: fallback, retryStrategy: {limit: "1"}, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: c, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: verify, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
