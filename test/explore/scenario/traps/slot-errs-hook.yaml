name: slot-errs-hook
about: A stranded group takes the place of a hook, so Argo turns a Succeeded pod into Error and omits the test.
mustEndRed: true
actions:
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: mid, template: mid, continueOn: {error: true}}]
  - name: mid
    parallelism: 1
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - name: build
        template: ok
        depends: b
        hooks:
          note: {template: c, expression: 'tasks.build.status == "Succeeded"'}
      - {name: test, template: verify, depends: build}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: c, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: verify, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
