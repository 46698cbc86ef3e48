about: A terminate fails an attempt, and restoring that failure makes Argo start another, which repeats finished steps.
actions:
- command: argo terminate
  during: work6
- command: argo retry
name: stopped-attempt-repeats
spec:
  arguments:
    parameters:
    - name: flag
      value: a
    - name: list
      value: '["a","b"]'
  entrypoint: tasks1
  templates:
  - dag:
      tasks:
      - continueOn:
          failed: true
        name: tasks2
        template: tasks2
      - dependencies:
        - tasks2
        name: gate7
        template: gate7
    name: tasks1
  - dag:
      tasks:
      - name: steps3
        template: steps3
        withParam: '{{workflow.parameters.list}}'
      - dependencies:
        - steps3
        name: work6
        template: work6
        withParam: '{{workflow.parameters.list}}'
    name: tasks2
    retryStrategy:
      limit: "2"
      retryPolicy: Always
  - name: steps3
    retryStrategy:
      limit: "1"
      retryPolicy: OnFailure
    steps:
    - - name: work4
        template: work4
    - - continueOn:
          failed: true
        name: work5
        template: work5
  - name: work4
    pod:
      exitCode: 1
      failure: exit
      seconds: 0.5
      tries:
      - 0
  - name: work5
    pod:
      seconds: 0.5
  - name: work6
    pod:
      seconds: 4
  - name: gate7
    pod:
      exitCode: 1
      failure: exit
      runs:
      - 0
