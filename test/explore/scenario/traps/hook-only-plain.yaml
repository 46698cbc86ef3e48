name: hook-only-plain
about: Only a hook runs again, and that changes the status that a kept condition read.
mustEndRed: true
actions:
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: stage, template: stage}, {name: mid, template: mid}]
  - name: stage
    steps:
    - [{name: job, template: job, continueOn: {failed: true}}, {name: other, template: ok}]
    - [{name: verify, template: verify, when: "{{steps.job.status}} == Succeeded"}]
  - name: job
    failFast: true
    steps:
    - - name: x
        template: ok
        hooks:
          exit: {template: c}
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
  - {name: c, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: verify, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
