name: any-open-item
about: Argo 3.6 reopens an item but not its loop, so it omits the task that asks for AnySucceeded.
mustEndRed: true
actions: [{command: argo retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: build, template: part, withItems: [p]}
      - {name: test, template: bad, depends: build.AnySucceeded}
  - name: part
    steps:
    - [{name: make, template: ok}]
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
