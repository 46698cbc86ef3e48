name: gap-retries
about: A restart deletes the first attempt, so the second reads `retries` as 0 and skips its failing step.
mustEndRed: true
actions: [{command: "argo retry --restart-successful --node-field-selector displayName=job(0)"}]
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: job, template: job}]
    - [{name: ship, template: ok}]
  - name: job
    retryStrategy: {limit: "1"}
    steps:
    - [{name: quick, template: bad, when: "{{retries}} == 0"}]
    - [{name: mid, template: mid}]
    - [{name: full, template: bad, when: "{{retries}} > 0"}]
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
