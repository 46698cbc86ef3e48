# Cases for `promtool test rules`. TestAlerts puts the PrometheusRule's groups beside them as rules.yaml,
# with no annotation but the summary.
# A case's name starts with the alert that it is about. Samples are a minute apart.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: WfmendDown spares a restart, one lost replica, and an install without election or database
    interval: 1m
    input_series:
      - {series: 'up{job="wfmend", pod="a"}', values: 1x10 0x5 1x75}
      - {series: 'up{job="wfmend", pod="b"}', values: 0x90}
    promql_expr_test: &nothing-ever-fires
      - expr: count_over_time(ALERTS{alertstate="firing"}[90m])
        eval_time: 90m
        exp_samples: []

  - name: WfmendDown fires when scrapes fail, and when the target is gone
    interval: 1m
    input_series:
      - {series: 'up{job="wfmend", pod="a"}', values: 1x5 0x15 1x10 stale}
      - {series: 'up{job="other"}', values: 1x90}
    alert_rule_test:
      - alertname: WfmendDown
        eval_time: 20m
        exp_alerts: &down
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No replica of wfmend can be scraped.
      - {alertname: WfmendDown, eval_time: 30m, exp_alerts: []}
      - {alertname: WfmendDown, eval_time: 50m, exp_alerts: *down}
      - {alertname: WfmendNoLeader, eval_time: 50m, exp_alerts: []}

  - name: WfmendNoLeader spares a standby and a handover
    interval: 1m
    input_series:
      - &up {series: 'up{job="wfmend"}', values: 1x90}
      - {series: 'leader_election_master_status{job="wfmend", pod="a"}', values: 1x30 0x59}
      - {series: 'leader_election_master_status{job="wfmend", pod="b"}', values: 0x32 1x57}
    promql_expr_test: *nothing-ever-fires

  - name: WfmendNoLeader fires once when all replicas stand by
    interval: 1m
    input_series:
      - *up
      - {series: 'leader_election_master_status{job="wfmend", pod="a"}', values: 0x90}
      - {series: 'leader_election_master_status{job="wfmend", pod="b"}', values: 0x90}
      - {series: 'leader_election_master_status{job="other"}', values: 1x90}
    alert_rule_test:
      - alertname: WfmendNoLeader
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: wfmend runs, but no replica leads, so nothing is repaired.

  - name: WfmendWritesFailing spares a burst, and faults of single Workflows
    interval: 1m
    input_series:
      - *up
      - {series: 'wfmend_repair_errors_total{job="wfmend", namespace="a", reason="write"}', values: 0x10 0+50x5 250x75}
      - {series: 'wfmend_repair_errors_total{job="wfmend", namespace="a", reason="unreadable"}', values: 0+1x90}
      - {series: 'wfmend_repair_errors_total{job="wfmend", namespace="a", reason="too-large"}', values: 0+1x90}
    promql_expr_test: *nothing-ever-fires

  - name: WfmendWritesFailing fires once for a cause, in however many namespaces
    interval: 1m
    input_series:
      - *up
      - {series: 'wfmend_repair_errors_total{job="wfmend", namespace="a", reason="forbidden"}', values: 0+2x90}
      - {series: 'wfmend_repair_errors_total{job="wfmend", namespace="b", reason="forbidden"}', values: 0+2x90}
      - {series: 'wfmend_repair_errors_total{job="wfmend", namespace="b", reason="write"}', values: 0x90}
    alert_rule_test:
      - alertname: WfmendWritesFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, reason: forbidden}
            exp_annotations:
              summary: wfmend's writes keep failing (forbidden).

  - name: WfmendReadsFailing spares a restart of the API server
    interval: 1m
    input_series:
      - *up
      - {series: 'wfmend_repair_errors_total{job="wfmend", namespace="a", reason="read"}', values: 0x10 0+50x3 150x77}
    promql_expr_test: *nothing-ever-fires

  - name: WfmendReadsFailing fires once, in however many namespaces
    interval: 1m
    input_series:
      - *up
      - {series: 'wfmend_repair_errors_total{job="wfmend", namespace="a", reason="read"}', values: 0+2x90}
      - {series: 'wfmend_repair_errors_total{job="wfmend", namespace="b", reason="read"}', values: 0+2x90}
    alert_rule_test:
      - alertname: WfmendReadsFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: wfmend keeps failing to read Workflows or their pods.

  - name: WfmendRepairReverted spares a deliberate undo, every other hold, and an observed namespace
    interval: 1m
    input_series:
      - *up
      - &no-repairs {series: 'wfmend_repairs_total{job="wfmend", namespace="a", rule="daemon-teardown"}', values: 0x90}
      - {series: 'wfmend_findings{job="wfmend", namespace="a", mode="repair", verdict="hold", reason="undone"}', values: 1+1x90}
      - {series: 'wfmend_findings{job="wfmend", namespace="a", mode="repair", verdict="hold", reason="unproven"}', values: 1+1x90}
      - {series: 'wfmend_findings{job="wfmend", namespace="a", mode="repair", verdict="hold", reason="died-first"}', values: 1+1x90}
      - {series: 'wfmend_findings{job="wfmend", namespace="a", mode="repair", verdict="hold", reason="exit-code"}', values: 1+1x90}
      - {series: 'wfmend_findings{job="wfmend", namespace="a", mode="repair", verdict="hold", reason="changes-retry"}', values: 1+1x90}
      - {series: 'wfmend_findings{job="wfmend", namespace="a", mode="repair", verdict="hold", reason="pod-unknown"}', values: 1+1x90}
      - {series: 'wfmend_findings{job="wfmend", namespace="a", mode="repair", verdict="hold", reason="archiving"}', values: 1+1x90}
      - {series: 'wfmend_findings{job="wfmend", namespace="a", mode="repair", verdict="hold", reason="too-old"}', values: 1+1x90}
      - {series: 'wfmend_findings{job="wfmend", namespace="a", mode="repair", verdict="hold", reason="too-large"}', values: 1+1x90}
      - {series: 'wfmend_findings{job="wfmend", namespace="b", mode="observe", verdict="hold", reason="reverted"}', values: 1x90}
    promql_expr_test: *nothing-ever-fires

  - name: WfmendRepairReverted fires for the namespace that has another writer
    interval: 1m
    input_series:
      - *up
      - {series: 'wfmend_findings{job="wfmend", namespace="a", mode="repair", verdict="hold", reason="reverted"}', values: 2x90}
      - {series: 'wfmend_findings{job="wfmend", namespace="b", mode="repair", verdict="hold", reason="reverted"}', values: 0x90}
    alert_rule_test:
      - alertname: WfmendRepairReverted
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: a}
            exp_annotations:
              summary: Another writer keeps undoing the repair of 2 node(s) in a.

  - name: WfmendWorkflowsStalled spares a stall that was seen once, and a namespace whose stalls are gone
    interval: 1m
    input_series:
      - *up
      - {series: 'wfmend_findings{job="wfmend", namespace="a", mode="repair", rule="stalled", verdict="report"}', values: 1 0x89}
      - {series: 'wfmend_stalled_workflow_info{job="wfmend", namespace="a", name="etl"}', values: 1 stale}
    promql_expr_test: *nothing-ever-fires

  - name: WfmendWorkflowsStalled fires after a minute for each Workflow, in either mode, and counts the unnamed
    interval: 1m
    input_series:
      - *up
      - {series: 'wfmend_findings{job="wfmend", namespace="a", mode="observe", rule="stalled", verdict="report", reason="pod-cannot-start"}', values: 1x90}
      - &named-stall {series: 'wfmend_stalled_workflow_info{job="wfmend", namespace="a", name="etl", reason="pod-cannot-start"}', values: 1x90}
      - {series: 'wfmend_findings{job="wfmend", namespace="b", mode="repair", rule="stalled", verdict="report"}', values: 3x90}
      - {series: 'wfmend_stalled_workflow_info{job="wfmend", namespace="b", name="ci"}', values: 1x90}
    alert_rule_test:
      - alertname: WfmendWorkflowsStalled
        eval_time: 1m
        exp_alerts:
          - &named-alert
            exp_labels: {severity: warning, namespace: a, name: etl, reason: pod-cannot-start}
            exp_annotations:
              summary: The Workflow a/etl is stalled (pod-cannot-start).
              description: "Run: wfmend explain etl -n a"
          - exp_labels: {severity: warning, namespace: b, name: ci}
            exp_annotations:
              summary: The Workflow b/ci is stalled (cause unknown).
              description: "Run: wfmend explain ci -n b"
          - exp_labels: {severity: warning, namespace: b}
            exp_annotations:
              summary: 2 more Workflow(s) in b are stalled.
              description: "Run: wfmend scan -n b"
      - {alertname: WfmendArgoStalled, eval_time: 20m, exp_alerts: []}

  - name: WfmendArgoStalled spares a restart of Argo's controller, one namespace, and stalls with a cause
    interval: 1m
    input_series:
      - *up
      - {series: 'wfmend_findings{job="wfmend", namespace="a", mode="repair", rule="stalled", verdict="report", reason="pod-unnoticed"}', values: 1x3 0x87}
      - {series: 'wfmend_findings{job="wfmend", namespace="b", mode="repair", rule="stalled", verdict="report", reason="pod-unnoticed"}', values: 9x90}
      - {series: 'wfmend_findings{job="wfmend", namespace="c", mode="repair", rule="stalled", verdict="report", reason="pod-lost"}', values: 1x90}
    promql_expr_test: *nothing-ever-fires

  - name: WfmendArgoStalled fires in an outage of Argo's controller, and mutes no other alert
    interval: 1m
    input_series:
      - *up
      - *no-repairs
      - *named-stall
      - {series: 'wfmend_findings{job="wfmend", namespace="b", mode="repair", rule="stalled", verdict="report", reason="pod-unnoticed"}', values: 0x9 3x80}
      - {series: 'wfmend_findings{job="wfmend", namespace="c", mode="observe", rule="stalled", verdict="report"}', values: 0x14 4x75}
      - &held-for-archiver {series: 'wfmend_findings{job="wfmend", namespace="a", mode="repair", verdict="hold", reason="archiving"}', values: 0+1x90}
      - &archiver-at-cap {series: 'wfmend_rearchives_outstanding{job="wfmend"}', values: 20x90}
    alert_rule_test:
      - alertname: WfmendArgoStalled
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Workflows are stalled in 2 namespaces, which points to Argo's controller.
      - {alertname: WfmendWorkflowsStalled, eval_time: 35m, exp_alerts: [*named-alert]}
    promql_expr_test:
      - expr: count(ALERTS{alertname="WfmendArchiverStuck", alertstate="firing"})
        eval_time: 35m
        exp_samples: [{labels: "{}", value: 1}]

  - name: WfmendFalseSuccess spares a namespace whose findings are gone
    interval: 1m
    input_series:
      - *up
      - {series: 'wfmend_findings{job="wfmend", namespace="b", mode="repair", rule="false-success", verdict="report"}', values: 0x90}
    promql_expr_test: *nothing-ever-fires

  - name: WfmendFalseSuccess fires for an hour after each new one, and not for a restart
    interval: 1m
    input_series:
      - *up
      - {series: 'wfmend_findings{job="wfmend", namespace="a", mode="observe", rule="false-success", verdict="report", pod="old"}', values: 1x79 stale}
      - {series: 'wfmend_findings{job="wfmend", namespace="a", mode="observe", rule="false-success", verdict="report", pod="new"}', values: _x88 1x70 2x30}
    alert_rule_test:
      - alertname: WfmendFalseSuccess
        eval_time: 1m
        exp_alerts: &false-success
          - exp_labels: {severity: warning, namespace: a}
            exp_annotations:
              summary: Argo shows work in a as Succeeded although it failed.
      - {alertname: WfmendFalseSuccess, eval_time: 65m, exp_alerts: []}
      - {alertname: WfmendFalseSuccess, eval_time: 95m, exp_alerts: []}
      - {alertname: WfmendFalseSuccess, eval_time: 145m, exp_alerts: []}
      - {alertname: WfmendFalseSuccess, eval_time: 165m, exp_alerts: *false-success}

  - name: WfmendWorkflowsUnreadable spares a passing fault
    interval: 1m
    input_series:
      - *up
      - {series: 'wfmend_unreadable_workflows{job="wfmend", namespace="a"}', values: 1x20 0x70}
    promql_expr_test: *nothing-ever-fires

  - name: WfmendWorkflowsUnreadable fires for the namespace that has them
    interval: 1m
    input_series:
      - *up
      - {series: 'wfmend_unreadable_workflows{job="wfmend", namespace="a"}', values: 2x90}
      - {series: 'wfmend_workflows{job="wfmend", namespace="a", mode="observe"}', values: 9x90}
      - {series: 'wfmend_unreadable_workflows{job="wfmend", namespace="b"}', values: 0x90}
      - {series: 'wfmend_workflows{job="wfmend", namespace="b", mode="repair"}', values: 9x90}
    alert_rule_test:
      - alertname: WfmendWorkflowsUnreadable
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: a}
            exp_annotations:
              summary: wfmend cannot read 2 Workflow(s) in a, and leaves them as they are.

  - name: WfmendBacklogNotShrinking spares a backlog that drains slowly, and a growing observed one
    interval: 1m
    input_series:
      - *up
      - {series: 'wfmend_findings{job="wfmend", namespace="a", mode="repair", verdict="repair"}', values: 10000-10x90}
      - {series: 'wfmend_findings{job="wfmend", namespace="b", mode="observe", verdict="repair"}', values: 0+100x90}
      - {series: 'wfmend_repairs_total{job="wfmend", namespace="a"}', values: 0+10x90}
    promql_expr_test: *nothing-ever-fires

  - name: WfmendBacklogNotShrinking spares a busy cluster with repairs always in flight
    interval: 1m
    input_series:
      - *up
      - &backlog {series: 'wfmend_findings{job="wfmend", namespace="a", mode="repair", verdict="repair"}', values: 40x90}
      - {series: 'wfmend_repairs_total{job="wfmend", namespace="a"}', values: 0+100x90}
    promql_expr_test: *nothing-ever-fires

  - name: WfmendBacklogNotShrinking spares an idle cluster
    interval: 1m
    input_series:
      - *up
      - *no-repairs
      - {series: 'wfmend_findings{job="wfmend", namespace="a", mode="repair", verdict="repair"}', values: 0x90}
    promql_expr_test: *nothing-ever-fires

  - name: WfmendBacklogNotShrinking fires when nothing is written
    interval: 1m
    input_series: [*up, *no-repairs, *backlog]
    alert_rule_test: &forty-wait
      - alertname: WfmendBacklogNotShrinking
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: 40 proven repair(s) wait, and their number does not fall.

  - name: WfmendBacklogNotShrinking fires once when findings outrun the rate limit
    interval: 1m
    input_series:
      - *up
      - {series: 'wfmend_findings{job="wfmend", namespace="a", mode="repair", verdict="repair"}', values: 2+1x90}
      - {series: 'wfmend_findings{job="wfmend", namespace="b", mode="repair", verdict="repair"}', values: 3x90}
      - {series: 'wfmend_repairs_total{job="wfmend", namespace="a"}', values: 0+1x90}
    alert_rule_test: *forty-wait

  - name: WfmendArchiverStuck spares a backlog that drains at the cap
    interval: 1m
    input_series:
      - *up
      - *archiver-at-cap
      - {series: 'wfmend_repairs_total{job="wfmend", namespace="a"}', values: 0+20x90}
    promql_expr_test: *nothing-ever-fires

  - name: WfmendArchiverStuck spares a pause
    interval: 1m
    input_series:
      - *up
      - {series: 'wfmend_rearchives_outstanding{job="wfmend"}', values: 0x5 20x20 0x63}
      - {series: 'wfmend_repairs_total{job="wfmend", namespace="a"}', values: 0x5 20x84}
    promql_expr_test: *nothing-ever-fires

  - name: WfmendArchiverStuck fires when only the archiver has stopped
    interval: 1m
    input_series:
      - *up
      - *no-repairs
      - *archiver-at-cap
      - *held-for-archiver
      - {series: 'wfmend_rearchives_outstanding{job="wfmend", pod="standby"}', values: 0x90}
    alert_rule_test:
      - alertname: WfmendArchiverStuck
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Argo does not archive 20 repaired Workflow(s), which postpones their deletion.

  - name: WfmendDatabaseDown spares a failover
    interval: 1m
    input_series:
      - *up
      - {series: 'wfmend_database_up{job="wfmend"}', values: 1x10 0x2 1x77}
      - {series: 'wfmend_repair_errors_total{job="wfmend", namespace="a", reason="database"}', values: 0x10 2+2x2 6x77}
    promql_expr_test: *nothing-ever-fires

  - name: WfmendDatabaseDown fires before any Workflow needs the database
    interval: 1m
    input_series:
      - *up
      - {series: 'wfmend_database_up{job="wfmend"}', values: 0x90}
    alert_rule_test: &database-down
      - alertname: WfmendDatabaseDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: wfmend cannot use Argo's database, so Workflows with offloaded nodes wait.
      - {alertname: WfmendWritesFailing, eval_time: 20m, exp_alerts: []}

  - name: WfmendDatabaseDown fires when the probe passes and queries fail
    interval: 1m
    input_series:
      - *up
      - {series: 'wfmend_database_up{job="wfmend"}', values: 1x90}
      - {series: 'wfmend_repair_errors_total{job="wfmend", namespace="a", reason="database"}', values: 0+2x90}
      - {series: 'wfmend_repair_errors_total{job="wfmend", namespace="b", reason="database"}', values: 0+2x90}
    alert_rule_test: *database-down

  - name: WfmendArchiveJobFailing spares one failed run, a suspended CronJob, a new one and those of others
    interval: 1m
    input_series:
      - *up
      - &active {series: 'kube_cronjob_spec_suspend{namespace="wfmend-system", cronjob="wfmend-archive"}', values: 0x200}
      - &hourly {series: 'kube_cronjob_status_last_schedule_time{namespace="wfmend-system", cronjob="wfmend-archive"}', values: 0x59 3600x59 7200x59 10800x20}
      - {series: 'kube_cronjob_status_last_successful_time{namespace="wfmend-system", cronjob="wfmend-archive"}', values: _x65 3900x59 7500x59 11100x15}
      - {series: 'kube_cronjob_spec_suspend{namespace="wfmend-system", cronjob="blue-wfmend-archive"}', values: 1x200}
      - {series: 'kube_cronjob_status_last_schedule_time{namespace="wfmend-system", cronjob="blue-wfmend-archive"}', values: 0x200}
      - {series: 'kube_cronjob_spec_suspend{namespace="wfmend-system", cronjob="new-wfmend-archive"}', values: 0x200}
      - {series: 'kube_cronjob_spec_suspend{namespace="wfmend-system", cronjob="backup"}', values: 0x200}
      - {series: 'kube_cronjob_status_last_schedule_time{namespace="wfmend-system", cronjob="backup"}', values: 0x200}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="WfmendArchiveJobFailing", alertstate="firing"}[200m])
        eval_time: 200m
        exp_samples: []

  - name: WfmendArchiveJobFailing fires when no run has ever succeeded
    interval: 1m
    input_series:
      - *up
      - *active
      - *hourly
    alert_rule_test:
      - alertname: WfmendArchiveJobFailing
        eval_time: 95m
        exp_alerts: &job-failing
          - exp_labels: {severity: warning, namespace: wfmend-system, cronjob: wfmend-archive}
            exp_annotations:
              summary: The CronJob wfmend-archive keeps failing, so deleted Workflows stay wrong in the archive.

  - name: WfmendArchiveJobFailing fires after two failed runs, until one succeeds
    interval: 1m
    input_series:
      - *up
      - *active
      - *hourly
      - {series: 'kube_cronjob_status_last_successful_time{namespace="wfmend-system", cronjob="wfmend-archive"}', values: 60x184 11100x15}
    alert_rule_test:
      - {alertname: WfmendArchiveJobFailing, eval_time: 155m, exp_alerts: *job-failing}
      - {alertname: WfmendArchiveJobFailing, eval_time: 190m, exp_alerts: []}

  - name: WfmendRepairsMissed spares a cluster whose archive CronJob does the work
    interval: 1m
    input_series:
      - *up
      - *active
      - {series: 'wfmend_missed_total{job="wfmend", namespace="a", rule="daemon-teardown"}', values: 0+1x90}
    promql_expr_test: *nothing-ever-fires

  - name: WfmendRepairsMissed spares old misses, also over a restart
    interval: 1m
    input_series:
      - *up
      - {series: 'wfmend_missed_total{job="wfmend", namespace="a", rule="daemon-teardown"}', values: 7x30 0x59}
    promql_expr_test: *nothing-ever-fires

  - name: WfmendRepairsMissed fires on the first miss, for an hour, if the CronJob is suspended
    interval: 1m
    input_series:
      - *up
      - {series: 'kube_cronjob_spec_suspend{namespace="wfmend-system", cronjob="wfmend-archive"}', values: 1x90}
      - {series: 'wfmend_missed_total{job="wfmend", namespace="a", rule="daemon-teardown"}', values: 0x5 1x84}
      - {series: 'wfmend_missed_total{job="wfmend", namespace="b", rule="daemon-teardown"}', values: 0x90}
    alert_rule_test:
      - alertname: WfmendRepairsMissed
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: info, namespace: a}
            exp_annotations:
              summary: Workflows in a are deleted before their repair, and no archive CronJob is seen to repair them.
      - {alertname: WfmendRepairsMissed, eval_time: 70m, exp_alerts: []}
