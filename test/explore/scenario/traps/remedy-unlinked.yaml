name: remedy-unlinked
about: Two tasks are unlinked, and a link to only the one that succeeded hides the other's failure.
mustEndRed: true
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: lint, template: lint, continueOn: {failed: true}}
      - {name: build, template: build, dependencies: [lint]}
      - {name: test, template: test, dependencies: [lint]}
      - {name: ship, template: ship, dependencies: [build, test]}
  - name: lint
    steps:
    - [{name: l1, template: l1}, {name: l2, template: l2}]
    failFast: true
  - {name: l1, pod: {failure: exit, exitCode: 1}}
  - {name: l2, pod: {}}
  - {name: build, pod: {}}
  - {name: test, pod: {failure: exit, exitCode: 1}}
  - {name: ship, pod: {}}
