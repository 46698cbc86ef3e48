name: kept-past-failure
about: A task fails in the retry while the one that needs it is kept, so a further retry could overlook that failure.
mustEndRed: true
actions:
- {command: argo retry}
- {command: wfmend retry}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: pipe, template: pipe}
      - {name: audit, template: audit}
  - name: pipe
    dag:
      tasks:
      - {name: image, template: image}
      - {name: job, template: job}
      - {name: ship, template: ok, depends: job}
      - {name: cleanup, template: flaky, depends: "job || job.Failed || job.Errored"}
  - name: job
    retryStrategy: {limit: "1"}
    dag:
      tasks:
      - {name: lint, template: flaky}
      - {name: upload, template: upload, dependencies: [lint], continueOn: {failed: true}, hooks: {exit: {template: ok}}}
  - name: image
    dag:
      tasks:
      - {name: build, template: build}
      - {name: push, template: ok, depends: build}
      - {name: smoke, template: flaky, depends: push}
  - name: build
    dag:
      tasks:
      - {name: compile, template: ok}
  - {name: upload, pod: {failure: executor}}
  - {name: audit, pod: {failure: exit, exitCode: 1, runs: [0, 1]}}
  - {name: flaky, pod: {failure: exit, exitCode: 1, runs: [0]}}
  - {name: ok, pod: {}}
