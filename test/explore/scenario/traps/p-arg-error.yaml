name: p-arg-error
about: Argo keeps the Error that an old parameter caused, so the step that would fail never runs.
mustEndRed: true
actions: [{command: "argo retry -p count=1"}]
spec:
  entrypoint: main
  arguments: {parameters: [{name: count, value: many}]}
  templates:
  - name: main
    dag:
      tasks:
      - {name: p, template: out}
      - {name: verify, template: badin, depends: p, arguments: {parameters: [{name: x, value: "{{=asInt(workflow.parameters.count) + len(tasks.p.outputs.parameters.word)}}"}]}}
      - {name: note, template: ok, depends: verify || verify.Errored}
      - {name: mid, template: mid}
      - {name: ship, template: ok, depends: note && mid}
  - {name: out, pod: {outputs: true}}
  - {name: badin, inputs: {parameters: [{name: x}]}, pod: {failure: exit, exitCode: 1}}
  - name: mid
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: once, depends: b}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: ok, pod: {}}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
