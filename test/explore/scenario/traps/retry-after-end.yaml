name: retry-after-end
about: A group whose last step the first retry deleted would, once closed, let the second retry overlook its failure.
mustEndRed: true
actions:
- {command: argo retry}
- {command: argo retry}
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: audit, template: audit}
      - {name: build, template: build}
      - {name: ship, template: ok, depends: build}
  - name: build
    dag:
      tasks:
      - {name: prepare, template: prepare}
      - {name: compile, template: compile, depends: prepare}
      - {name: docs, template: ok}
  - name: prepare
    dag:
      tasks:
      - {name: fetch, template: fetch}
      - {name: unpack, template: ok, depends: fetch, when: "{{tasks.fetch.status}} == Succeeded"}
  - name: fetch
    dag:
      tasks:
      - {name: download, template: ok}
  - {name: audit, pod: {failure: exit, exitCode: 1, runs: [0, 1]}}
  - {name: compile, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
