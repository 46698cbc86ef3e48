apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: wfmend
  namespace: wfmend-system
  labels:
    app.kubernetes.io/name: wfmend
spec:
  groups:
    # Nothing here is critical: no Workflow depends on wfmend to run.
    - name: wfmend
      rules:
        - alert: WfmendDown
          expr: absent(up{job="wfmend"} == 1)
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: No replica of wfmend can be scraped.
            runbook: docs/metrics.md#wfmenddown

        # Without --leader-elect the metric is absent, and the one replica always works.
        - alert: WfmendNoLeader
          expr: max(leader_election_master_status{job="wfmend"}) == 0
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: wfmend runs, but no replica leads, so nothing is repaired.
            runbook: docs/metrics.md#wfmendnoleader

        # The window is shorter than `for`, so that a passing fault never fires.
        - alert: WfmendWritesFailing
          expr: |
            sum by (reason) (rate(wfmend_repair_errors_total{job="wfmend", reason=~"write|forbidden|conflict|event"}[5m])) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: wfmend's writes keep failing ({{ $labels.reason }}).
            runbook: docs/metrics.md#wfmendwritesfailing

        - alert: WfmendReadsFailing
          expr: |
            sum(rate(wfmend_repair_errors_total{job="wfmend", reason="read"}[5m])) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: wfmend keeps failing to read Workflows or their pods.
            runbook: docs/metrics.md#wfmendreadsfailing

        # The one hold that alerts, since it shows another writer. `undone` is somebody's choice.
        - alert: WfmendRepairReverted
          expr: |
            sum by (namespace) (wfmend_findings{job="wfmend", mode="repair", reason="reverted"}) > 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: Another writer keeps undoing the repair of {{ $value }} node(s) in {{ $labels.namespace }}.
            runbook: docs/metrics.md#wfmendrepairreverted

        # Summed over namespaces, because an outage of Argo's controller stalls them all.
        - alert: WfmendWorkflowsStalled
          expr: |
            sum(wfmend_findings{job="wfmend", mode="repair", rule="stalled"}) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "{{ $value }} running Workflow(s) have nothing left to move them."
            runbook: docs/metrics.md#wfmendworkflowsstalled

        # The second clause spares a busy cluster, which always has a few repairs in flight.
        - alert: WfmendBacklogNotShrinking
          expr: |
            sum(wfmend_findings{job="wfmend", mode="repair", verdict="repair"})
              >= sum(wfmend_findings{job="wfmend", mode="repair", verdict="repair"} offset 15m)
            and
            sum(wfmend_findings{job="wfmend", mode="repair", verdict="repair"})
              > sum(increase(wfmend_repairs_total{job="wfmend"}[15m]))
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "{{ $value }} proven repair(s) wait, and their number does not fall."
            runbook: docs/metrics.md#wfmendbacklognotshrinking

        # Repairs that wait for the archiver are holds, so the backlog misses them. More repairs than are
        # outstanding show that it moves. An outage of Argo's whole controller is left to the stall alert.
        - alert: WfmendArchiverStuck
          expr: |
            max(min_over_time(wfmend_rearchives_outstanding{job="wfmend"}[15m]))
              > sum(increase(wfmend_repairs_total{job="wfmend"}[15m]))
            unless
            sum(wfmend_findings{job="wfmend", mode="repair", rule="stalled"}) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: Argo does not archive {{ $value }} repaired Workflow(s), which postpones their deletion.
            runbook: docs/metrics.md#wfmendarchiverstuck

        # The probe can pass while real queries fail: a slow server, or no INSERT grant.
        - alert: WfmendDatabaseDown
          expr: |
            max(wfmend_database_up{job="wfmend"}) == 0
            or
            sum(rate(wfmend_repair_errors_total{job="wfmend", reason="database"}[5m])) > 0
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: wfmend cannot use Argo's database, so Workflows with offloaded nodes wait.
            runbook: docs/metrics.md#wfmenddatabasedown

        - alert: WfmendRepairsMissed
          expr: |
            sum by (namespace) (increase(wfmend_missed_total{job="wfmend"}[1h])) > 0
          labels:
            severity: info
          annotations:
            summary: Workflows in {{ $labels.namespace }} are deleted before their repair; the archive CronJob (docs/database.md) repairs them.
            runbook: docs/metrics.md#wfmendrepairsmissed
