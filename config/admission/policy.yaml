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
  - name: newNodes
    expression: variables.newStatus.?nodes.orValue({})
  - name: oldNodes
    expression: variables.oldStatus.?nodes.orValue({})
  # Only so many inline nodes are checked one by one, because the API server limits what a check may cost.
  - name: large
    expression: size(variables.oldNodes) > 500
  - name: changedNodes
    expression: >-
      variables.large ? [] :
      variables.oldNodes.filter(id, variables.newNodes[?id] != variables.oldNodes[?id])
  # A repair compresses the nodes of a large Workflow that would otherwise outgrow Argo's limit.
  - name: compressing
    expression: >-
      variables.large && size(variables.newNodes) == 0 && variables.newStatus.?compressedNodes.orValue('') != ''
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
      key in ['nodes', 'compressedNodes', 'offloadNodeStatusVersion', 'progress'] ||
      variables.newStatus[?key] == variables.oldStatus[?key]))
    message: wfmend may change no status but the nodes and the progress
    reason: Forbidden
  # Otherwise a blob would be a way around the checks of inline nodes.
  - expression: >-
      ['compressedNodes', 'offloadNodeStatusVersion'].all(key,
      key == 'compressedNodes' && variables.compressing ||
      (variables.newStatus[?key].orValue('') == '') == (variables.oldStatus[?key].orValue('') == ''))
    message: wfmend may not change where the nodes are stored
    reason: Forbidden
  - expression: >-
      variables.compressing ||
      size(variables.newNodes) == size(variables.oldNodes) && variables.changedNodes.all(id, id in variables.newNodes)
    message: wfmend may not add or remove nodes
    reason: Forbidden
  - expression: >-
      variables.changedNodes.all(id, [variables.newNodes[id], variables.oldNodes[id]].all(side, side.all(key,
      key in ['phase', 'message', 'startedAt', 'finishedAt', 'progress', 'resourcesDuration'] ||
      variables.newNodes[id][?key] == variables.oldNodes[id][?key])))
    message: wfmend may change nothing in a node but its phase, message, times, progress and resourcesDuration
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
      key == 'wfmend.io/repairs' && key in variables.newAnnotations ||
      variables.newAnnotations[?key] == variables.oldAnnotations[?key]))
    message: wfmend may change no annotation but wfmend.io/repairs, and may not remove that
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
