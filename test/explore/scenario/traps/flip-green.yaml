name: flip-green
about: During the hang a stopped daemon turns Failed, and a Skipped target inherits that once the DAG is freed.
actions: [{command: argo retry}]
spec:
  entrypoint: main
  podGC: {strategy: OnWorkflowCompletion}
  templates:
  - name: main
    dag:
      tasks:
      - {name: stage, template: stage}
      - {name: verify, template: bad, depends: stage.Succeeded}
      - {name: fallback, template: later, depends: stage.Failed}
      - {name: done, template: ok, depends: "verify || fallback"}
  - name: stage
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: once, depends: b}
      - {name: itest, template: itest, depends: c}
      - {name: notify, template: ok, depends: itest, when: "1 == 2"}
  - name: itest
    dag:
      tasks:
      - {name: db, template: db}
      - {name: work, template: work, depends: db}
      - {name: dump, template: ok, depends: db, when: "1 == 2"}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: db, pod: {daemon: true, stopCode: 143, stopSeconds: 3}}
  - {name: work, pod: {seconds: 4}}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: ok, pod: {}}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: later, pod: {failure: exit, exitCode: 1, runs: [0]}}
