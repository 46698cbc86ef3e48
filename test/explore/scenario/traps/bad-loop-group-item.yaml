name: bad-loop-group-item
about: A reopened DAG closes an excused Failed loop without its restarted item, which was an Error.
mustEndRed: true
actions:
- command: argo retry --restart-successful --node-field-selector displayName=build(1:q)
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: mid, template: mid}
      - {name: prep, template: inner}
      - {name: aside, template: once, dependencies: [prep]}
      - {name: build, dependencies: [prep], template: part, withItems: [p, q], continueOn: {failed: true}, arguments: {parameters: [{name: x, value: "{{item}}"}]}}
      - {name: ship, template: ok, dependencies: [build]}
  - name: part
    inputs: {parameters: [{name: x}]}
    dag:
      target: fails errs clean
      tasks:
      - {name: fails, template: bad, when: "{{inputs.parameters.x}} == p"}
      - {name: clean, template: ok, depends: fails.Failed}
      - {name: errs, template: errs, when: "{{inputs.parameters.x}} == q"}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: errs, pod: {failure: executor}}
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
