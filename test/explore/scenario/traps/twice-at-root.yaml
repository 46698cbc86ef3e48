name: twice-at-root
about: The entrypoint's retryStrategy leaves an emptied attempt open, so Argo would run reset-db after the job has succeeded.
actions:
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: reset-db, template: reset-db}
      - {name: inner, template: inner, dependencies: [reset-db]}
      - {name: load, template: load, dependencies: [inner]}
      - {name: check, template: check, dependencies: [load]}
    retryStrategy: {limit: "1"}
  - name: inner
    dag:
      tasks:
      - {name: a, template: a}
  - {name: reset-db, pod: {failure: exit, exitCode: 1, runs: [0], tries: [0]}}
  - {name: a, pod: {}}
  - {name: load, pod: {}}
  - {name: check, pod: {failure: exit, exitCode: 1, runs: [0]}}
