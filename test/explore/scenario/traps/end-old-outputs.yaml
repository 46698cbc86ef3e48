name: end-old-outputs
about: A hung DAG has the outputs of its first run, and would now be an Error for lack of one.
actions: [{command: argo retry}]
spec:
  entrypoint: main
  onExit: bye
  templates:
  - name: main
    dag:
      tasks:
      - {name: job, template: job}
      - {name: z, template: ok, depends: job}
      - {name: h, template: h}
  - name: h
    outputs: {parameters: [{name: code, valueFrom: {parameter: "{{tasks.q.exitCode}}"}}]}
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, dependencies: [inner]}
      - {name: p, template: once, dependencies: [b], continueOn: {failed: true}}
      - {name: q, template: bad, dependencies: [p], when: "{{tasks.p.exitCode}} != 0", continueOn: {failed: true}}
  - name: bye
    steps:
    - [{name: page, template: ok, when: "{{workflow.status}} == Error"}, {name: mail, template: ok, when: "{{workflow.status}} == Failed"}]
  - name: job
    retryStrategy: {limit: "1", retryPolicy: OnError}
    dag:
      tasks:
      - {name: bad, template: bad}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: ok, pod: {}}
