name: remedy-daemon
about: Once the daemon is closed, failFast ends its template without outboundNodes, and the DAG misses the failure.
mustEndRed: true
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: tests, template: tests}
      - {name: side, template: side}
      - {name: ship, template: ship, dependencies: [tests, side]}
  - name: tests
    steps:
    - [{name: db, template: db}]
    - [{name: t1, template: t1}]
    failFast: true
  - {name: db, pod: {daemon: true, stopCode: 143}}
  - {name: t1, pod: {failure: exit, exitCode: 1}}
  - {name: side, pod: {}}
  - {name: ship, pod: {}}
