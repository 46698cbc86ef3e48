name: deleted-last-green
about: Argo 3.5 deletes the failed one of two last steps and never runs it again, so no link passes that failure on.
mustEndRed: true
actions: [{command: argo retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: a, template: a}
      - {name: b, template: ok, depends: a, when: "1 == 2"}
  - name: a
    steps:
    - [{name: g, template: g, continueOn: {failed: true}}]
  - name: g
    steps:
    - [{name: lint, template: ok}, {name: test, template: bad}]
  - {name: ok, pod: {}}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
