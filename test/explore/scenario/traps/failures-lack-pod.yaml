name: failures-lack-pod
about: The retry deletes an excused failed pod, so the exit handler does not find it in workflow.failures.
mustEndRed: true
actions:
- {command: argo retry}
spec:
  entrypoint: main
  onExit: bye
  templates:
  - name: main
    dag:
      tasks:
      - {name: checks, template: checks, continueOn: {failed: true}}
      - {name: b, template: ok, dependencies: [checks]}
      - {name: c, template: c, dependencies: [b]}
  - name: checks
    retryStrategy: {limit: "1"}
    steps:
    - [{name: audit, template: audit}]
  - name: bye
    steps:
    - [{name: gate, template: verify, when: "{{=workflow.failures contains 'audit'}}"}]
  - {name: audit, pod: {failure: exit, exitCode: 1}}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: c, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: verify, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
