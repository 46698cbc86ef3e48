name: daemon-deadline
about: The hang uses up a daemon's deadline, so the check that needs it would be omitted.
actions: [{command: "argo retry --restart-successful --node-field-selector displayName=db"}]
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: db, template: db}
      - {name: mid, template: mid}
      - {name: verify, template: bad, depends: db && mid}
      - {name: ship, template: ok, depends: "mid && !verify.Failed"}
  - name: mid
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, when: "1 == 2", depends: inner}
      - {name: c, template: once, depends: b}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok, when: "1 == 2"}
  - {name: db, pod: {daemon: true, failure: overrun}}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: ok, pod: {}}
