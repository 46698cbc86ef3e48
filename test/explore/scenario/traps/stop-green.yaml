name: stop-green
about: A stopped pod whose clock is ahead seems to have failed after the retry, and continueOn excuses it.
mustEndRed: true
actions: [{command: "argo stop", during: test}, {command: "argo retry"}]
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: left, template: left}, {name: mid, template: mid}]
    - [{name: ship, template: ok}]
  - name: left
    steps:
    - [{name: w1, template: wait}]
    - [{name: test, template: slow, continueOn: {failed: true}}]
    - [{name: extra, template: ok, when: "1 == 2"}]
  - {name: wait, pod: {seconds: 12}}
  - {name: slow, pod: {seconds: 8, clockAhead: 20, failure: executor}}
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
