name: end-containerset
about: A containerSet is an Error although its containers succeeded, which Argo does not pass on.
actions: [{command: argo retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: stage, template: stage}
      - {name: ship, template: ok, depends: stage}
  - name: stage
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: once, depends: b}
      - {name: set, template: set, depends: c}
      - {name: after, template: ok, depends: set}
  - {name: set, pod: {failure: executor, layout: containerSet}}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: ok, pod: {}}
