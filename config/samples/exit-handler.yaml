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
    # Whatever happens to the filter, one of the other tasks runs. With steps, a pod that cannot be created
    # would end the handler in spite of continueOn.
    dag:
      tasks:
      - name: filter
        template: filter
      - name: notify
        template: notify
        depends: filter.Succeeded || filter.Failed || filter.Errored
        when: "{{tasks.filter.status}} == Succeeded"
        arguments:
          parameters:
          # Argo's own variable is the list inside a quoted string, and toJSON gives this one the same form.
          - name: failures
            value: "{{=toJSON(tasks.filter.outputs.result)}}"
      - name: notify-unfiltered
        template: notify
        depends: filter.Succeeded || filter.Failed || filter.Errored
        when: "{{tasks.filter.status}} != Succeeded"
        arguments:
          parameters:
          - name: failures
            value: "{{workflow.failures}}"
      # A skipped last task would pass the filter's failure on, and fail a Workflow that had succeeded.
      - name: done
        template: done
        depends: notify.Succeeded || notify-unfiltered.Succeeded

  - name: filter
    serviceAccountName: wfmend-failures
    # This also ends a pod that cannot start, for instance because its image cannot be pulled.
    timeout: 2m
    container:
      image: wfmend:dev # Use the image that your operator runs.
      imagePullPolicy: IfNotPresent
      command: [/wfmend]
      args: [failures, "{{workflow.name}}", "--namespace={{workflow.namespace}}"]

  - name: done
    suspend: {duration: "0"}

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
