name: spec-retry-strategy
about: The spec's retryStrategy leaves an emptied attempt open, so Argo would run reset-db after the job has succeeded.
actions:
- {command: argo retry}
spec:
  entrypoint: main
  retryStrategy: {limit: "1"}
  templates:
  - name: main
    dag:
      tasks:
      - {name: reset-db, template: reset-db}
      - {name: inner, template: inner, dependencies: [reset-db]}
      - {name: load, template: load, dependencies: [inner]}
      - {name: check, template: check, dependencies: [load]}
  - name: inner
    dag:
      tasks:
      - {name: a, template: a}
  - {name: reset-db, pod: {failure: exit, exitCode: 1, runs: [0], tries: [0, 1]}}
  - {name: a, pod: {}}
  - {name: load, pod: {}}
  - {name: check, pod: {failure: exit, exitCode: 1, runs: [0]}}
