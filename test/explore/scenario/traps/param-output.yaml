name: param-output
mustEndRed: true
about: A new parameter reaches two conditions through a group's output, and Argo keeps one of them as it was decided.
actions:
- command: argo retry -p env=prod
spec:
  entrypoint: main
  arguments: {parameters: [{name: env, value: dev}]}
  templates:
  - name: main
    dag:
      tasks:
      - {name: cfg, template: cfg, arguments: {parameters: [{name: env, value: "{{workflow.parameters.env}}"}]}}
      - {name: verify, template: bad, depends: cfg, when: "{{tasks.cfg.outputs.parameters.env}} == prod"}
      - {name: build, template: ok, depends: cfg}
      - {name: push, template: once, depends: build}
      - {name: mid, template: mid}
      - {name: ship, template: ok, depends: cfg && verify && push && mid, when: "{{tasks.cfg.outputs.parameters.env}} == prod"}
  - name: cfg
    inputs: {parameters: [{name: env}]}
    outputs: {parameters: [{name: env, valueFrom: {parameter: inputs.parameters.env}}]}
    dag:
      tasks:
      - {name: p, template: ok}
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
  - {name: bad, pod: {failure: exit, exitCode: 1}}
