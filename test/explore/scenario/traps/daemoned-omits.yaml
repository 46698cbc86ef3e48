name: daemoned-omits
about: After the retry the daemon is gone, so Argo omits the failed test.
mustEndRed: true
actions:
- {command: argo retry}
- {command: wfmend retry}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: stage, template: stage}
      - {name: mid, template: mid}
  - name: stage
    dag:
      tasks:
      - {name: db, template: db}
      - {name: test, template: verify, depends: db.Daemoned}
  - {name: db, pod: {daemon: true}}
  - name: mid
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: c, depends: b}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: verify, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
  - {name: c, pod: {failure: exit, exitCode: 1, runs: [0]}}
