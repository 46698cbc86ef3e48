name: output-error-excused
about: A step could not gather its outputs, which continueOn excuses only after a retry.
actions: [{command: "argo retry"}, {command: wfmend retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    steps:
    - [{name: report, template: report, continueOn: {error: true}}, {name: mid, template: mid}]
    - [{name: publish, template: ok}]
  - name: report
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{steps.scan.outputs.parameters.word}}"}}]}
    steps:
    - [{name: scan, template: scan, continueOn: {failed: true}}]
    - [{name: tidy, template: slow}]
  - name: scan
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{steps.run.outputs.parameters.word}}"}}]}
    steps:
    - [{name: run, template: badout}]
  - {name: badout, pod: {failure: exit, exitCode: 1, outputs: true}}
  - {name: slow, pod: {seconds: 10}}
  - name: mid
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: cfail, depends: b}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: cfail, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: ok, pod: {}}
