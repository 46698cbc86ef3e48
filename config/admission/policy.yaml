# Workflows have no status subresource, so `patch` covers the whole object. This narrows it to what a
# repair writes. Defaulted fields are spelled out, so that GitOps tools see no drift.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: wfmend
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - apiGroups: [argoproj.io]
      apiVersions: ["*"]
      operations: [UPDATE]
      resources: [workflows]
      scope: Namespaced
  # The role that grants `patch` also grants a marker, so the policy follows the binding and knows no names.
  # No role lists the second verb: whoever has it holds the marker only through a wildcard.
  matchConditions:
  - name: holds-the-marker
    expression: >-
      authorizer.group('wfmend.io').resource('confinement').namespace(request.namespace).check('accept').allowed() &&
      !authorizer.group('wfmend.io').resource('confinement').namespace(request.namespace).check('any-other-verb').allowed()
  # dyn() lets one expression walk the fields of both Argo's schemaless and its full CRD.
  variables:
  - name: new
    expression: dyn(object)
  - name: old
    expression: dyn(oldObject)
  - name: newStatus
    expression: variables.new.?status.orValue({})
  - name: oldStatus
    expression: variables.old.?status.orValue({})
  - name: newLabels
    expression: variables.new.metadata.?labels.orValue({})
  - name: oldLabels
    expression: variables.old.metadata.?labels.orValue({})
  - name: newAnnotations
    expression: variables.new.metadata.?annotations.orValue({})
  - name: oldAnnotations
    expression: variables.old.metadata.?annotations.orValue({})
  - name: archiving
    expression: "'workflows.argoproj.io/workflow-archiving-status'"
  # Each check walks the keys of both sides, to catch what is added, changed or removed.
  validations:
  - expression: dyn(namespaceObject).metadata.?labels[?'wfmend.io/mode'].orValue('') == 'repair'
    message: wfmend may write only in namespaces labelled wfmend.io/mode=repair
    reason: Forbidden
  - expression: >-
      [variables.new, variables.old].all(side, side.all(key,
      key in ['metadata', 'status'] ||
      variables.new[?key] == variables.old[?key]))
    message: wfmend may not change the spec
    reason: Forbidden
  - expression: >-
      [variables.newStatus, variables.oldStatus].all(side, side.all(key,
      key in ['nodes', 'compressedNodes', 'offloadNodeStatusVersion', 'progress', 'resourcesDuration'] ||
      variables.newStatus[?key] == variables.oldStatus[?key]))
    message: wfmend may change no status but the nodes, progress and resourcesDuration
    reason: Forbidden
  # The API server itself moves generation and managedFields.
  - expression: >-
      [variables.new.metadata, variables.old.metadata].all(side, side.all(key,
      key in ['labels', 'annotations', 'generation', 'managedFields'] ||
      variables.new.metadata[?key] == variables.old.metadata[?key]))
    message: wfmend may not change finalizers, owners or other metadata
    reason: Forbidden
  - expression: >-
      [variables.newAnnotations, variables.oldAnnotations].all(side, side.all(key,
      key == 'wfmend.io/repairs' ||
      variables.newAnnotations[?key] == variables.oldAnnotations[?key]))
    message: wfmend may change no annotation but wfmend.io/repairs
    reason: Forbidden
  - expression: >-
      [variables.newLabels, variables.oldLabels].all(side, side.all(key,
      variables.newLabels[?key] == variables.oldLabels[?key] ||
      key == variables.archiving &&
      variables.oldLabels[?key].orValue('') == 'Archived' && variables.newLabels[?key].orValue('') == 'Pending'))
    message: wfmend may change no label but the archiving status, from Archived to Pending
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: wfmend
spec:
  policyName: wfmend
  validationActions: [Deny]
