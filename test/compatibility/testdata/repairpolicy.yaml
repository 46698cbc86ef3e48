# Every field of the first release.
apiVersion: wfmend.io/v1alpha1
kind: RepairPolicy
metadata:
  name: default
spec:
  suspend: false
  selector:
    matchExpressions:
    - {key: tier, operator: NotIn, values: [experimental]}
  rules:
    daemonTeardown: Repair
    strandedGroup: Repair
    unfinishedNode: Repair
    blockingGroup: Observe
    stalled: "Off" # Without the quotes, YAML reads this as false.
  daemons:
    exitCodes: [0, 1, 137, 143]
    allowRetryChange: false
  quietTimes:
    blockingGroup: 5m
    stalled: 10m
