name: suspend-error-excused
about: A suspension has a bad duration, which continueOn excuses only after a retry.
actions: [{command: "argo retry"}]
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: stage, template: stage}, {name: mid, template: mid}]
    - [{name: publish, template: ok}]
  - name: stage
    steps:
    - [{name: side, template: once}, {name: nap, template: nap, continueOn: {error: true}}]
  - {name: nap, suspend: {duration: soon}}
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
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: ok, pod: {}}
