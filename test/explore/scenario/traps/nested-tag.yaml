name: nested-tag
about: A condition reads a reopened task without naming it after a dot.
mustEndRed: true
actions:
- {command: argo retry}
spec:
  entrypoint: main
  arguments: {parameters: [{name: gate, value: inner}]}
  templates:
  - name: main
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: c, depends: b}
      - {name: verify, template: verify, depends: c, when: "{{tasks.{{workflow.parameters.gate}}.status}} == Succeeded"}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: c, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: verify, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
