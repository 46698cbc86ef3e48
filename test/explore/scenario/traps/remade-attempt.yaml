name: remade-attempt
about: A retry deleted the second attempt, and the first then failed over a kept decision.
actions: [{command: "argo retry --restart-successful --node-field-selector displayName=stage(1)"}]
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: stage, template: stage}, {name: mid, template: mid}]
    - [{name: publish, template: ok}]
  - name: stage
    retryStrategy: {limit: "1", retryPolicy: OnError}
    dag:
      tasks:
      - {name: job, template: job}
      - {name: side, template: side}
      - {name: fallback, template: fallback, depends: "job.Failed"}
      - {name: zverify, template: verify, depends: "job && side"}
      - {name: afinish, template: finish, depends: "fallback && side"}
  - name: job
    retryStrategy: {limit: "0"}
    steps:
    - [{name: work, template: work}]
  - name: fallback
    steps:
    - [{name: push, template: push}]
  - {name: push, pod: {}}
  - {name: finish, pod: {failure: executor}}
  - {name: verify, pod: {failure: exit, exitCode: 1, tries: [0]}}
  - {name: work, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: side, pod: {failure: executor, runs: [0]}}
  - name: mid
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: cfail, depends: b}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: cfail, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: ok, pod: {}}
