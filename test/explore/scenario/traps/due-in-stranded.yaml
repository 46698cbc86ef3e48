name: due-in-stranded
about: A step is due in a group that Argo no longer reaches, beside a real failure.
actions:
- {command: argo retry}
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: setup, template: ok}
      - {name: job, template: job}
      - {name: y, template: y, depends: setup || job}
      - {name: z, template: z, depends: y || y.Failed}
      - {name: w, template: w}
  - name: job
    retryStrategy: {limit: "1", retryPolicy: OnError}
    steps:
    - [{name: p, template: p}]
    - [{name: r, template: ok}]
  - name: y
    retryStrategy: {limit: "1", retryPolicy: OnError}
    dag:
      tasks:
      - {name: q, template: q}
  - {name: p, pod: {failure: exit, seconds: 12, exitCode: 1, runs: [0]}}
  - {name: q, pod: {failure: exit, seconds: 2, exitCode: 1}}
  - {name: z, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: w, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
