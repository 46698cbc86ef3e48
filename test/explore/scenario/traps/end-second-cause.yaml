name: end-second-cause
about: A real Error decides the outcome, and an error over outputs, which no link passes on, hides that publish is due.
actions: [{command: argo retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: audit, template: errs}
      - {name: stage, template: stage}
      - {name: publish, template: ok, depends: stage}
  - name: stage
    dag:
      tasks:
      - {name: report, template: report}
      - {name: mail, template: ok, depends: report}
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: once, depends: b}
  - name: report
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{steps.scan.outputs.result}}"}}]}
    steps:
    - [{name: scan, template: ok}]
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: errs, pod: {failure: executor}}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: ok, pod: {}}
