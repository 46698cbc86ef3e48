name: success-past-limit
about: A second retry let a Retry node succeed by an attempt past its limit.
actions: [{command: "argo retry"}, {command: "argo retry"}]
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: left, template: left}, {name: right, template: right}]
    - [{name: publish, template: ok}]
  - name: right
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: once, depends: inner}
      - {name: c, template: cfail, depends: b}
  - name: left
    retryStrategy: {limit: "1"}
    steps:
    - [{name: prep, template: ok}]
    - [{name: check, template: bad, when: "{{retries}} < 2"}]
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: cfail, pod: {failure: exit, exitCode: 1, runs: [1]}}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
