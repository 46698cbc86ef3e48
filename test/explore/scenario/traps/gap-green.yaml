name: gap-green
about: A restart deletes the first attempt, so Argo makes the second again until that is an excused Error.
mustEndRed: true
actions: [{command: "argo retry --restart-successful --node-field-selector displayName=job(0)"}]
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: job, template: job, continueOn: {error: true}}]
    - [{name: ship, template: ok}]
  - name: job
    retryStrategy: {limit: "1"}
    steps:
    - [{name: mid, template: mid}]
    - [{name: full, template: bad}]
  - name: mid
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: once, depends: b}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: ok, pod: {}}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
