name: loop-closed-early
about: A reopened DAG closes the loop after it while an item runs again, so a later loop gathers too little.
mustEndRed: true
actions:
- {command: "argo retry"}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: mid, template: mid}
      - {name: prep, template: inner}
      - {name: build, template: slow, depends: prep, withItems: [p, q]}
      - {name: gate, template: gate}
      - {name: check, depends: build && gate, template: item, withParam: "{{tasks.build.outputs.parameters.word}}"}
      - {name: side, template: once, depends: prep}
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
  - {name: slow, pod: {outputs: true, seconds: 8, failure: exit, exitCode: 1, runs: [0], items: [1]}}
  - {name: gate, pod: {seconds: 2, failure: exit, exitCode: 1, runs: [0]}}
  - {name: item, pod: {failure: exit, exitCode: 1, items: [1]}}
  - {name: ok, pod: {}}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
