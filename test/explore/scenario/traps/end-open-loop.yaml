name: end-open-loop
about: A condition misreads a stranded loop, and a second retry hides when that was.
actions: [{command: argo retry}, {command: argo stop, alsoHung: true}, {command: argo retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: build, template: part, withItems: [p, q]}
      - {name: b, template: ok, depends: build}
      - {name: test, template: once, depends: b, when: "{{=len(jsonpath(tasks.build.outputs.parameters.word, '$'))}} == 2"}
      - {name: upload, template: bad, depends: b}
  - name: part
    outputs: {parameters: [{name: word, valueFrom: {parameter: "{{steps.make.outputs.parameters.word}}"}}]}
    steps:
    - [{name: make, template: lister}]
  - {name: lister, pod: {outputs: true}}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
