name: failed-loop-closed-early
about: A reopened DAG closes an excused Failed loop before Argo has made its restarted item.
mustEndRed: true
actions:
- {command: "argo retry --restart-successful --node-field-selector displayName=build(2:r)"}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: mid, template: mid}
      - {name: prep, template: inner}
      - {name: aside, template: once, dependencies: [prep]}
      - {name: build, template: lister0, dependencies: [prep], withItems: [p, q, r], continueOn: {failed: true}}
      - {name: b, template: slow, dependencies: [build]}
      - {name: test, template: item, dependencies: [b], withParam: "{{tasks.build.outputs.parameters.word}}"}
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
  - {name: slow, pod: {seconds: 4}}
  - {name: lister0, pod: {outputs: true, failure: exit, exitCode: 1, items: [0]}}
  - {name: item, pod: {failure: exit, exitCode: 1, items: [1]}}
  - {name: ok, pod: {}}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
