name: end-backoff
about: A hung attempt has failed, and Argo would make its Retry node an Error over a backoff that it cannot read.
actions: [{command: argo retry}]
spec:
  entrypoint: main
  onExit: bye
  templates:
  - name: main
    dag:
      tasks:
      - {name: check, template: check}
      - {name: job, template: job}
      - {name: z, template: ok, depends: job}
  - name: check
    retryStrategy: {limit: "1", retryPolicy: OnError, backoff: {duration: 1d}}
    dag:
      tasks:
      - {name: inner, template: inner}
      - {name: b, template: ok, depends: inner}
      - {name: c, template: bad, depends: b}
  - name: job
    retryStrategy: {limit: "1", retryPolicy: OnError}
    dag:
      tasks:
      - {name: bad, template: bad}
  - name: bye
    steps:
    - [{name: page, template: ok, when: "{{workflow.status}} == Error"}, {name: mail, template: ok, when: "{{workflow.status}} == Failed"}]
  - name: inner
    dag:
      tasks:
      - {name: a, template: ok}
  - {name: bad, pod: {failure: exit, exitCode: 1}}
  - {name: ok, pod: {}}
