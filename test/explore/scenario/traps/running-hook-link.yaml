name: running-hook-link
about: A Skipped target inherits the failure of a hook that fired on Running. The retry deletes that hook for good.
mustEndRed: true
actions:
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: inner, template: inner}
      - name: deploy
        template: deploy
        depends: inner
        hooks:
          audit: {template: audit, expression: 'tasks.deploy.status == "Running"'}
      - {name: ship, template: ok, depends: deploy, when: "a == b"}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: deploy, retryStrategy: {limit: "1"}, pod: {seconds: 5}}
  - {name: audit, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
