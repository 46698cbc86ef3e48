name: second-ships
about: A second retry would read the phase of an attempt that Argo began by mistake after a success.
actions: [{command: argo retry}, {command: argo retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: stage, template: stage, continueOn: {failed: true}}, {name: mid, template: mid}, {name: gate, template: side}]
    - [{name: ship, template: ok}]
  - name: stage
    steps:
    - [{name: job, template: job}, {name: side, template: side}]
    - [{name: verify, template: ok}]
  - name: job
    retryStrategy: {limit: "2"}
    steps:
    - [{name: prep, template: ok}]
    - [{name: flaky, template: flaky}]
    - [{name: notify, template: bad, continueOn: {failed: true}}]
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
  - {name: flaky, pod: {failure: exit, exitCode: 1, runs: [0], tries: [0]}}
  - {name: side, pod: {failure: exit, exitCode: 1, runs: [0, 1]}}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
