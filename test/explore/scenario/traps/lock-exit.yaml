name: lock-exit
about: A pod of a mistaken attempt keeps a mutex that the exit handler needs.
actions: [{command: argo retry}]
spec:
  entrypoint: main
  onExit: bye
  templates:
  - name: main
    dag:
      tasks:
      - {name: job, template: job}
  - name: job
    retryStrategy: {limit: "1"}
    steps:
    - [{name: compile, template: once}]
  - {name: once, synchronization: {mutexes: [{name: db}]}, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: bye, synchronization: {mutexes: [{name: db}]}, pod: {}}
