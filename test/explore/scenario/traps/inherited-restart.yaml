name: inherited-restart
about: A restart deletes the one success of a DAG that had inherited an excused failure.
actions: [{command: argo retry --restart-successful --node-field-selector displayName=build}]
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: job, template: job, continueOn: {failed: true, error: true}}
      - {name: ship, template: ok, dependencies: [job]}
  - name: job
    retryStrategy: {limit: "0", retryPolicy: Always}
    dag:
      tasks:
      - {name: build, template: ok}
      - {name: opt, template: opt}
      - {name: keep, template: ok, depends: opt}
      - {name: skip, template: ok, depends: opt, when: "1 == 2"}
  - name: opt
    steps:
    - [{name: lint, template: bad, continueOn: {failed: true}}]
  - {name: second, pod: {failure: exit, exitCode: 1, runs: [1]}}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
