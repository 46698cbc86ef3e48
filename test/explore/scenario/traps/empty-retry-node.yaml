name: empty-retry-node
about: A Succeeded Retry node has lost its only attempt, so no link would lead to a failure after it.
mustEndRed: true
actions:
- {command: "argo retry --restart-successful --node-field-selector displayName=compile(0)"}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: build, template: build}
      - {name: docs, template: ok}
      - {name: test, template: test, depends: build}
      - {name: ship, template: ok, depends: "test && docs"}
  - name: build
    dag:
      tasks:
      - {name: fetch, template: fetch}
      - {name: unpack, template: ok, depends: fetch}
      - {name: compile, template: compile, depends: unpack}
  - name: fetch
    dag:
      tasks:
      - {name: download, template: ok}
  - {name: compile, pod: {}, retryStrategy: {limit: "1"}}
  - {name: test, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
