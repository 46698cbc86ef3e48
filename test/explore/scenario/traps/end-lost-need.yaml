name: end-lost-need
about: A retry keeps a task and deletes one that it needs, so Argo makes that success an Error.
actions: [{command: argo retry --restart-successful --node-field-selector displayName=build}]
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: build, template: once}
      - {name: lint, template: ok}
      - {name: fix, template: fix, depends: build.Failed}
      - {name: docs, template: ok, depends: "(fix.Errored || fix.Omitted) && lint"}
      - {name: test, template: ok, depends: build}
      - {name: mid, template: mid}
      - {name: publish, template: ok, depends: docs && mid}
  - name: fix
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{tasks.scan.outputs.result}}"}}]}
    dag:
      tasks:
      - {name: scan, template: ok}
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
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: ok, pod: {}}
