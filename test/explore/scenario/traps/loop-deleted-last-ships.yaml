name: loop-deleted-last-ships
about: Argo 3.6 deletes a failed last step inside a loop that it leaves closed, so nothing keeps ship from running.
mustEndRed: true
actions: [{command: argo retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: check, template: check}]
    - [{name: ship, template: ok}]
  - name: check
    dag:
      tasks:
      - {name: w, template: w}
      - {name: b, template: ok, depends: w, when: "1 == 2"}
  - name: w
    dag: {tasks: [{name: a, template: a, withItems: [p]}]}
  - {name: ok, pod: {}}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - name: g
    steps:
    - [{name: lint, template: ok}, {name: test, template: bad}]
  - name: a
    steps:
    - [{name: g, template: g, continueOn: {failed: true}}]
