name: own-error-reopened
about: A steps template was an Error over its outputs, and the retry strands it. No link passes that on, so a fresh run goes on.
actions: [{command: argo retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: stage, template: stage}
      - {name: ship, template: ok, depends: stage}
  - name: stage
    dag:
      tasks:
      - {name: g, template: g}
      - {name: use, template: ok, depends: g}
      - {name: fallback, template: ok, depends: g.Errored}
      - {name: c, template: once, depends: fallback}
  - name: g
    outputs: {parameters: [{name: code, valueFrom: {parameter: "{{steps.q.exitCode}}"}}]}
    steps:
    - [{name: q, template: ok, when: "1 == 2"}]
    - [{name: a, template: ok}]
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: ok, pod: {}}
