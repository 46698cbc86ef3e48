name: end-bad-loop
about: A reopened DAG closes a loop as Error without the item that would make it an excused Failed.
actions:
- command: argo retry
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: mid, template: mid}
      - {name: prep, template: inner}
      - {name: aside, template: once, dependencies: [prep]}
      - {name: build, template: item, dependencies: [prep], withItems: ["a b", q], when: "{{item}} != x", continueOn: {failed: true}}
  - {name: item, pod: {failure: exit, exitCode: 1}}
  - name: mid
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: once, depends: b}
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: ok, pod: {}}
  - {name: once, pod: {failure: exit, exitCode: 1, runs: [0]}}
