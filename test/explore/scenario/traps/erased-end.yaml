name: erased-end
about: A retry makes Argo fail a pod that had succeeded, and a second one deletes the only sign of that.
actions: [{command: argo retry}, {command: argo retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: job, template: job}
      - {name: f, template: once}
      - {name: ship, template: ok, depends: job && f}
  - name: job
    retryStrategy: {limit: "0", retryPolicy: Always}
    dag:
      tasks:
      - {name: build, template: once}
      - {name: lint, template: ok}
      - {name: fix, template: fix, depends: build.Failed}
      - {name: docs, template: ok, depends: "(fix.Errored || fix.Omitted) && lint"}
      - {name: test, template: ok, depends: "build && (fix || fix.Omitted)"}
      - {name: pack, template: ok, depends: docs && test}
  - name: fix
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{tasks.scan.outputs.result}}"}}]}
    dag:
      tasks:
      - {name: scan, template: bad, continueOn: {failed: true}}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: second, pod: {failure: exit, exitCode: 1, runs: [1]}}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
