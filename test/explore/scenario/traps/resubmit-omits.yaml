name: resubmit-omits
about: A memoized resubmit shows a success as Skipped, so a retry would omit the failing task that asks for that success.
mustEndRed: true
actions: [{command: argo resubmit --memoized}, {command: wfmend retry}]
spec:
  entrypoint: main
  templates:
  - name: main
    dag:
      tasks:
      - {name: build, template: ok}
      - {name: verify, template: bad, depends: build.Succeeded}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
