name: unseen-stop
about: A stop that the operator did not see has failed every attempt.
restartOperator: true
actions:
- {command: argo stop, during: compile}
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: job, template: job}
      - {name: test, template: ok, depends: job}
  - name: job
    retryStrategy: {limit: "1"}
    dag:
      tasks:
      - {name: compile, template: compile}
  - {name: compile, pod: {seconds: 8}}
  - {name: ok, pod: {}}
