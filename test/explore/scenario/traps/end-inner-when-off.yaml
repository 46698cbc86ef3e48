name: end-inner-when-off
about: End blames a group for a deleted step that the new parameters turn off.
actions:
- command: argo retry -p check=no
spec:
  entrypoint: main
  arguments: {parameters: [{name: check, value: "yes"}]}
  templates:
  - name: main
    dag:
      tasks:
      - {name: job, template: job}
      - {name: ship, template: ok, depends: job}
  - name: job
    retryStrategy: {limit: "0"}
    dag:
      tasks:
      - {name: build, template: ok}
      - {name: test, template: bad, depends: build, when: "{{workflow.parameters.check}} == yes"}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
