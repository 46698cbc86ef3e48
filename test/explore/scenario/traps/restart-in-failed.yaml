name: restart-in-failed
about: A restart deletes a success in a group whose failure is excused, so that it never runs again.
actions: [{command: "argo retry --restart-successful --node-field-selector displayName=build"}]
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: job, template: job, continueOn: {failed: true}}
      - {name: ship, template: ok, dependencies: [job]}
  - name: job
    retryStrategy: {limit: "0"}
    dag:
      tasks:
      - {name: build, template: ok}
      - {name: lint, template: bad}
  - {name: ok, pod: {}}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
