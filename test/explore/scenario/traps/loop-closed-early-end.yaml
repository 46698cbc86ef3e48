name: loop-closed-early-end
about: A reopened DAG closes the loop after it while an item runs again, so a step fails that is not due.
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
      - {name: check, depends: build && gate, template: bad, when: "{{=len(jsonpath(tasks.build.outputs.parameters.word, '$'))}} != 2"}
      - {name: side, template: once, depends: prep}
  - name: mid
    dag:
      target: c d first
      tasks:
      - {name: first, template: inner}
      - {name: inner, template: inner, depends: first}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: once, depends: b}
      - {name: e, template: ok, depends: first}
      - {name: d, template: once, depends: e}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: slow, pod: {outputs: true, seconds: 8, failure: exit, exitCode: 1, runs: [0], items: [1]}}
  - {name: gate, pod: {seconds: 2, failure: exit, exitCode: 1, runs: [0]}}
  - {name: ok, pod: {}}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
