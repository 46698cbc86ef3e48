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
            runbook_url: https://github.com/wfmend/wfmend/blob/main/docs/metrics.md#wfmenddown

        # Without --leader-elect the metric is absent, and the one replica always works.
        - alert: WfmendNoLeader
          expr: max(leader_election_master_status{job="wfmend"}) == 0
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: wfmend runs, but no replica leads, so nothing is repaired.
            runbook: docs/metrics.md#wfmendnoleader
            runbook_url: https://github.com/wfmend/wfmend/blob/main/docs/metrics.md#wfmendnoleader

        # The window is shorter than `for`, so that a passing fault never fires.
        - alert: WfmendWritesFailing
          expr: |
            sum by (reason) (rate(wfmend_repair_errors_total{job="wfmend", reason=~"write|forbidden|conflict|event|ledger-dropped"}[5m])) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: wfmend's writes keep failing ({{ $labels.reason }}).
            runbook: docs/metrics.md#wfmendwritesfailing
            runbook_url: https://github.com/wfmend/wfmend/blob/main/docs/metrics.md#wfmendwritesfailing

        - alert: WfmendReadsFailing
          expr: |
            sum(rate(wfmend_repair_errors_total{job="wfmend", reason="read"}[5m])) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: wfmend keeps failing to read Workflows or their pods.
            runbook: docs/metrics.md#wfmendreadsfailing
            runbook_url: https://github.com/wfmend/wfmend/blob/main/docs/metrics.md#wfmendreadsfailing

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
            runbook_url: https://github.com/wfmend/wfmend/blob/main/docs/metrics.md#wfmendrepairreverted

        # When Argo's controller is down, Workflows stall everywhere, with no cause or with pods that it has
        # not noticed. This tells whoever runs Argo, and silences nothing: one team must not mute another.
        - alert: WfmendArgoStalled
          expr: |
            count(sum by (namespace) (wfmend_findings{job="wfmend", rule="stalled", reason=~"|pod-unnoticed"}) > 0) > 1
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: Workflows are stalled in {{ $value }} namespaces, which points to Argo's controller.
            runbook: docs/metrics.md#wfmendargostalled
            runbook_url: https://github.com/wfmend/wfmend/blob/main/docs/metrics.md#wfmendargostalled

        # The operator has waited already, so `for` is short. The second clause counts those that it does not name.
        - alert: WfmendWorkflowsStalled
          expr: |
            max by (namespace, name, reason) (wfmend_stalled_workflow_info{job="wfmend"})
            or
            sum by (namespace) (wfmend_findings{job="wfmend", rule="stalled"})
              - count by (namespace) (wfmend_stalled_workflow_info{job="wfmend"}) > 0
          for: 1m
          labels:
            severity: warning
          annotations:
            summary: >-
              {{ if $labels.name }}The Workflow {{ $labels.namespace }}/{{ $labels.name }} is stalled
              ({{ or $labels.reason "cause unknown" }}).{{ else }}{{ $value }} more Workflow(s) in {{ $labels.namespace }} are stalled.{{ end }}
            description: >-
              Run: wfmend {{ if $labels.name }}explain {{ $labels.name }}{{ else }}scan{{ end }} -n {{ $labels.namespace }}
            runbook: docs/metrics.md#wfmendworkflowsstalled
            runbook_url: https://github.com/wfmend/wfmend/blob/main/docs/metrics.md#wfmendworkflowsstalled

        # Such a finding lasts as long as its Workflow, so this fires for an hour after their number has risen.
        # The window of 15 minutes bridges a restart of wfmend.
        - alert: WfmendFalseSuccess
          expr: |
            sum by (namespace) (wfmend_findings{job="wfmend", rule="false-success"}) > 0
            unless
            sum by (namespace) (wfmend_findings{job="wfmend", rule="false-success"})
              <= max_over_time((sum by (namespace) (wfmend_findings{job="wfmend", rule="false-success"}))[15m:1m] offset 1h)
          labels:
            severity: warning
          annotations:
            summary: Argo shows work in {{ $labels.namespace }} as Succeeded although it failed.
            runbook: docs/metrics.md#wfmendfalsesuccess
            runbook_url: https://github.com/wfmend/wfmend/blob/main/docs/metrics.md#wfmendfalsesuccess

        - alert: WfmendWorkflowsUnreadable
          expr: |
            sum by (namespace) (wfmend_unreadable_workflows{job="wfmend"}) > 0
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: wfmend cannot read {{ $value }} Workflow(s) in {{ $labels.namespace }}, and leaves them as they are.
            runbook: docs/metrics.md#wfmendworkflowsunreadable
            runbook_url: https://github.com/wfmend/wfmend/blob/main/docs/metrics.md#wfmendworkflowsunreadable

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
            runbook_url: https://github.com/wfmend/wfmend/blob/main/docs/metrics.md#wfmendbacklognotshrinking

        # Repairs that wait for the archiver are holds, so the backlog misses them. More repairs than are
        # outstanding show that it moves.
        - alert: WfmendArchiverStuck
          expr: |
            max(min_over_time(wfmend_rearchives_outstanding{job="wfmend"}[15m]))
              > sum(increase(wfmend_repairs_total{job="wfmend"}[15m]))
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: Argo does not archive {{ $value }} repaired Workflow(s), which postpones their deletion.
            runbook: docs/metrics.md#wfmendarchiverstuck
            runbook_url: https://github.com/wfmend/wfmend/blob/main/docs/metrics.md#wfmendarchiverstuck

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
            runbook_url: https://github.com/wfmend/wfmend/blob/main/docs/metrics.md#wfmenddatabasedown

        # The metrics of the CronJob come from kube-state-metrics. With the hourly schedule this takes two
        # failed runs, and so fires before the three hours that a run covers have passed.
        - alert: WfmendArchiveJobFailing
          expr: |
            max by (namespace, cronjob) (kube_cronjob_spec_suspend{cronjob=~".*wfmend-archive"}) == 0
            and on (namespace, cronjob)
            kube_cronjob_status_last_schedule_time{cronjob=~".*wfmend-archive"}
            unless on (namespace, cronjob)
            kube_cronjob_status_last_successful_time{cronjob=~".*wfmend-archive"}
              >= kube_cronjob_status_last_schedule_time{cronjob=~".*wfmend-archive"}
          for: 90m
          labels:
            severity: warning
          annotations:
            summary: The CronJob {{ $labels.cronjob }} keeps failing, so deleted Workflows stay wrong in the archive.
            runbook: docs/metrics.md#wfmendarchivejobfailing
            runbook_url: https://github.com/wfmend/wfmend/blob/main/docs/metrics.md#wfmendarchivejobfailing

        # Where the CronJob runs, missed repairs are its work, and its failure has the alert above.
        - alert: WfmendRepairsMissed
          expr: |
            sum by (namespace) (increase(wfmend_missed_total{job="wfmend"}[1h])) > 0
            unless on ()
            kube_cronjob_spec_suspend{cronjob=~".*wfmend-archive"} == 0
          labels:
            severity: info
          annotations:
            summary: Workflows in {{ $labels.namespace }} are deleted before their repair, and no archive CronJob is seen to repair them.
            runbook: docs/metrics.md#wfmendrepairsmissed
            runbook_url: https://github.com/wfmend/wfmend/blob/main/docs/metrics.md#wfmendrepairsmissed
