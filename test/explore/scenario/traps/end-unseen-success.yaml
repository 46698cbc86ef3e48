name: end-unseen-success
about: A group failed, then succeeded in a run that the operator missed, and a second retry deletes that success.
restartOperator: true
actions:
- command: argo retry
- command: argo retry --restart-successful --node-field-selector displayName=test
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: job, template: job}
      - {name: ship, template: ok, depends: job}
      - {name: z, template: once, depends: "job || !job.Succeeded"}
      - {name: w, template: twice}
  - name: job
    retryStrategy: {limit: "0", retryPolicy: Always}
    dag:
      tasks:
      - {name: build, template: ok}
      - {name: test, template: once}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: twice, pod: {failure: exit, exitCode: 1, runs: [0,1]}}
  - {name: ok, pod: {}}
