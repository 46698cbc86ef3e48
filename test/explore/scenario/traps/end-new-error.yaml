name: end-new-error
about: A task first becomes an Error after the retry, over a list that is no JSON.
actions: [{command: argo retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: once, depends: b}
      - {name: fan, template: ok, depends: c, withParam: "{{tasks.c.outputs.parameters.word}}"}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0], outputs: true}}
  - {name: ok, pod: {}}
