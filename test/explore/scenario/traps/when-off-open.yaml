name: when-off-open
about: New parameters call off a task that Argo keeps open, and so would go on with.
actions: [{command: 'argo retry -p deploy=no'}]
spec:
  entrypoint: main
  arguments: {parameters: [{name: deploy, value: "yes"}]}
  templates:
  - name: main
    dag:
      tasks:
      - {name: release, template: release, when: "{{workflow.parameters.deploy}} == yes"}
  - name: release
    dag:
      tasks:
      - {name: mid, template: mid}
      - {name: deploy, template: ok, depends: mid}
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
