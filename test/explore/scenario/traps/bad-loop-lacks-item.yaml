name: bad-loop-lacks-item
about: A reopened DAG closes a loop as an excused Error without the item that failed.
mustEndRed: true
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
      - {name: build, dependencies: [prep], template: item, withItems: ["a b", q], when: "{{item}} != x", continueOn: {error: true}}
      - {name: ship, template: ok, dependencies: [build]}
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
