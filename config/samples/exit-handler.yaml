# An exit handler that reports a Workflow's failures without the daemons that Argo stopped.
# Apply it in the Workflows' namespace, and give each Workflow:
#
#   spec:
#     hooks:
#       exit:
#         templateRef: {name: wfmend-report-failures, template: report}
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: wfmend-report-failures
spec:
  onExit: report # Without this, `argo template lint` does not know workflow.failures.
  templates:
  - name: report
    steps:
    - - name: filter
        template: filter
        # Whatever happens to this step, one of the next two runs.
        continueOn: {failed: true, error: true}
    - - name: notify
        template: notify
        when: "{{steps.filter.status}} == Succeeded"
        arguments:
          parameters:
          # Argo's own variable is the list inside a quoted string, and toJSON gives this one the same form.
          - name: failures
            value: "{{=toJSON(steps.filter.outputs.result)}}"
      - name: notify-unfiltered
        template: notify
        when: "{{steps.filter.status}} != Succeeded"
        arguments:
          parameters:
          - name: failures
            value: "{{workflow.failures}}"

  - name: filter
    serviceAccountName: wfmend-failures
    # This also ends a pod whose image cannot be pulled. Argo's `timeout` would end the whole handler instead.
    activeDeadlineSeconds: 120
    container:
      image: wfmend:dev # Use the image that your operator runs.
      imagePullPolicy: IfNotPresent
      command: [/wfmend]
      args: [failures, "{{workflow.name}}", "--namespace={{workflow.namespace}}"]

  # Replace this with your own notification.
  - name: notify
    inputs:
      parameters:
      - name: failures
    container:
      image: busybox
      imagePullPolicy: IfNotPresent
      command: [sh, -c, 'printf "%s\n" "$FAILURES"']
      env:
      - name: FAILURES
        value: "{{inputs.parameters.failures}}"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: wfmend-failures
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: wfmend-failures
rules:
- apiGroups: [argoproj.io]
  resources: [workflows]
  verbs: [get]
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list]
- apiGroups: [wfmend.io]
  resources: [repairpolicies]
  verbs: [get]
# wfmend only reads. This is for Argo's executor, which reports the outputs of every step's pod in this way.
- apiGroups: [argoproj.io]
  resources: [workflowtaskresults]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: wfmend-failures
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: wfmend-failures
subjects:
- kind: ServiceAccount
  name: wfmend-failures
