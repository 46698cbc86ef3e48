name: attempts-left
about: A Retry node ran again and Argo never came back to make its next attempt.
actions:
- {command: argo retry --restart-successful --node-field-selector displayName=p}
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: job, template: job}
      - {name: y, template: y, depends: job || job.Failed}
      - {name: z, template: ok, depends: y}
  - name: job
    retryStrategy: {limit: "2"}
    dag:
      tasks:
      - {name: p, template: p}
      - {name: alert, template: ok, depends: p.Failed}
      - {name: sign, template: ok, depends: p}
  - name: y
    dag:
      tasks:
      - {name: q, template: q}
  - {name: p, pod: {failure: exit, exitCode: 1, runs: [1]}}
  - {name: q, pod: {failure: exit, seconds: 8, exitCode: 1, runs: [0, 1]}}
  - {name: ok, pod: {}}
