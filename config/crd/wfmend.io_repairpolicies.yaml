---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: repairpolicies.wfmend.io
spec:
  group: wfmend.io
  names:
    kind: RepairPolicy
    listKind: RepairPolicyList
    plural: repairpolicies
    singular: repairpolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.mode
      name: Mode
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.findings.repairable
      name: Repairable
      type: integer
    - jsonPath: .status.findings.held
      name: Held
      type: integer
    - jsonPath: .status.findings.stalled
      name: Stalled
      type: integer
    - jsonPath: .status.lastHeartbeatTime
      name: Heartbeat
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: RepairPolicy tunes wfmend in its namespace.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: RepairPolicySpec tunes wfmend in one namespace. It cannot
              turn observe mode into repair.
            properties:
              acceptLikely:
                description: |-
                  AcceptLikely also makes the repairs that are probable but unproven, which can turn a crashed daemon green.
                  It never overrides evidence against a repair.
                type: boolean
              daemons:
                description: DaemonPolicy tunes the rule daemon-teardown. No setting
                  replaces the proof that Argo stopped the daemon.
                properties:
                  allowRetryChange:
                    description: AllowRetryChange repairs a daemon although `argo
                      retry` then runs its clients without it.
                    type: boolean
                  exitCodes:
                    description: 'ExitCodes are those that a stopped daemon may end
                      with. They replace the default: 0, 137 and 143.'
                    items:
                      format: int32
                      maximum: 255
                      minimum: 0
                      type: integer
                    maxItems: 256
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                type: object
              quietTimes:
                description: QuietTimes say how long a running Workflow must not have
                  moved.
                properties:
                  blockingGroup:
                    description: BlockingGroup is the time before a hung retry is
                      freed. The default is 30s.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration of at least 10s, such as 5m or 1h30m
                      rule: self.matches('^([0-9]+(h|m|s))+$') && duration(self) >=
                        duration('10s')
                  stalled:
                    description: Stalled is the time before a Workflow is reported
                      as stalled. The default is 3m if the cause is proven, and else
                      10m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration of at least 10s, such as 5m or 1h30m
                      rule: self.matches('^([0-9]+(h|m|s))+$') && duration(self) >=
                        duration('10s')
                type: object
              rules:
                description: RuleActions sets each rule to Repair (the default), Observe
                  or "Off". YAML needs the quotes around "Off".
                properties:
                  blockingGroup:
                    description: BlockingGroup is for groups that keep a retried Workflow
                      from finishing.
                    enum:
                    - Repair
                    - Observe
                    - "Off"
                    type: string
                  daemonTeardown:
                    description: DaemonTeardown is for daemons that Argo stopped and
                      then marked Failed.
                    enum:
                    - Repair
                    - Observe
                    - "Off"
                    type: string
                  falseSuccess:
                    description: FalseSuccess is for failures that Argo shows as Succeeded.
                      It never patches; Repair lets it emit its Event.
                    enum:
                    - Repair
                    - Observe
                    - "Off"
                    type: string
                  stalled:
                    description: Stalled never patches; Repair lets it emit its Event.
                    enum:
                    - Repair
                    - Observe
                    - "Off"
                    type: string
                  strandedGroup:
                    description: StrandedGroup is for groups that a manual retry left
                      Running in a completed Workflow.
                    enum:
                    - Repair
                    - Observe
                    - "Off"
                    type: string
                  unfinishedNode:
                    description: UnfinishedNode is for anything else left open in
                      a completed Workflow.
                    enum:
                    - Repair
                    - Observe
                    - "Off"
                    type: string
                type: object
              selector:
                description: Selector limits wfmend to the Workflows with these labels.
                  The default is all.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              suspend:
                description: Suspend stops all writes; findings are still counted.
                type: boolean
            type: object
          status:
            description: RepairPolicyStatus says whether the policy is in force, and
              what is open under it.
            properties:
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              findings:
                description: FindingCounts are the namespace's open findings, by verdict.
                properties:
                  held:
                    description: Held findings look wrong, but a change is unproven
                      or would do harm.
                    format: int32
                    type: integer
                  repairable:
                    description: Repairable findings are proven, and not yet written
                      or only observed.
                    format: int32
                    type: integer
                  stalled:
                    description: Stalled counts Workflows that have nothing left to
                      move them.
                    format: int32
                    type: integer
                required:
                - held
                - repairable
                - stalled
                type: object
              lastHeartbeatTime:
                description: |-
                  LastHeartbeatTime is when the operator last wrote this status, which it does at least every five
                  minutes. A much older time means that no operator is running, and that the status is out of date.
                format: date-time
                type: string
              mode:
                description: Mode is the most that wfmend does in the namespace now.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              operatorVersion:
                description: OperatorVersion is the version of the operator that wrote
                  this status.
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - message: a namespace has one RepairPolicy, named default
          rule: self.metadata.name == 'default'
    served: true
    storage: true
    subresources:
      status: {}
