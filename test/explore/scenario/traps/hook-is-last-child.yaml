name: hook-is-last-child
about: A hook that runs again becomes the last child of a Failed Retry node, so the dependent inherits the hook's success.
mustEndRed: true
actions:
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - name: job
        template: job
        hooks:
          started: {template: c, expression: 'tasks.job.status == "Running"'}
      - {name: mid, template: mid}
      - {name: ship, template: ok, depends: "job && mid"}
  - name: job
    retryStrategy: {limit: "1"}
    dag:
      tasks:
      - {name: fetch, template: ok}
      - {name: compile, template: compile, depends: fetch}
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
  - {name: compile, pod: {failure: exit, exitCode: 1}}
  - {name: c, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: ok, pod: {}}
