name: any-dropped
about: New parameters drop the only item that succeeded, and Argo 3.6 still counts it for AnySucceeded.
actions: [{command: 'argo retry -p list=["a"]'}]
spec:
  entrypoint: main
  arguments: {parameters: [{name: list, value: '["a","b"]'}]}
  templates:
  - name: main
    dag:
      tasks:
      - {name: mid, template: mid}
      - {name: loop, template: first, withParam: "{{workflow.parameters.list}}"}
      - {name: ship, template: ok, depends: loop.AnySucceeded && mid}
  - {name: first, pod: {failure: exit, exitCode: 1, items: [0]}}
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
