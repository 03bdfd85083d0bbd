rule_files: [../docs/alerts.yml]
tests:
  - interval: 1m
    input_series:
      # It goes from stalled to dead, which must not restart the wait.
      - {series: 'swarph_cell_state{instance="m",role="a",state="stalled"}', values: 1x9 0x20}
      - {series: 'swarph_cell_state{instance="m",role="a",state="dead"}', values: 0x9 1x20}
      - {series: 'swarph_cell_held{instance="m",role="a"}', values: 0x30}
      - {series: 'swarph_cell_breaker_open{instance="m",role="a"}', values: 0x19 1x10}
      - {series: 'swarph_cell_state{instance="m",role="held",state="dead"}', values: 1x30}
      - {series: 'swarph_cell_held{instance="m",role="held"}', values: 1x30}
      - {series: 'swarph_cell_breaker_open{instance="m",role="held"}', values: 1x30}
      - {series: 'swarph_cell_state{instance="m",role="fine",state="working"}', values: 1x30}
      - {series: 'swarph_watchdog_last_pass_timestamp_seconds{instance="m"}', values: 0+60x30}
      - {series: 'swarph_watchdog_last_pass_timestamp_seconds{instance="off"}', values: 60x30}
      - {series: 'swarph_lane_class{lane="api",class="UNBLOCKED"}', values: 0x9 1x20}
      - {series: 'swarph_lane_class{lane="web",class="BLOCKED"}', values: 1x30}
    alert_rule_test:
      - {eval_time: 14m, alertname: SwarphCellDeadOrStalled}
      - eval_time: 16m
        alertname: SwarphCellDeadOrStalled
        exp_alerts:
          - exp_labels: {instance: m, role: a}
            exp_annotations: {summary: Cell a on m is dead or stalled}
      - {eval_time: 19m, alertname: SwarphBreakerOpen}
      - eval_time: 21m
        alertname: SwarphBreakerOpen
        exp_alerts:
          - exp_labels: {instance: m, role: a}
            exp_annotations: {summary: Cell a on m is no longer respawned}
      - {eval_time: 16m, alertname: SwarphWatchdogNotRunning}
      - eval_time: 25m
        alertname: SwarphWatchdogNotRunning
        exp_alerts:
          - exp_labels: {instance: "off"}
            exp_annotations: {summary: No watchdog pass on off for 15 minutes}
      - {eval_time: 12m, alertname: SwarphLaneUnblocked}
      - eval_time: 16m
        alertname: SwarphLaneUnblocked
        exp_alerts:
          - exp_labels: {lane: api, class: UNBLOCKED}
            exp_annotations: {summary: Lane api is waiting for work that is done}
  - interval: 1m
    input_series:
      - {series: 'swarph_cell_protected{instance="m",role="a"}', values: 1x9 0x40}
      - {series: 'swarph_cell_state{instance="m",role="a",state="stopped"}', values: 0x50}
      - {series: 'swarph_cell_state{instance="m",role="a",state="unknown"}', values: 0x50}
      - {series: 'swarph_cell_protected{instance="m",role="fine"}', values: 1x50}
      - {series: 'swarph_cell_state{instance="m",role="fine",state="unknown"}', values: 1x20 0 1x29}
      - {series: 'swarph_cell_protected{instance="m",role="stopped"}', values: 0x50}
      - {series: 'swarph_cell_state{instance="m",role="stopped",state="stopped"}', values: 1x50}
      - {series: 'swarph_cell_protected{instance="m",role="held"}', values: 0x50}
      - {series: 'swarph_cell_held{instance="m",role="held"}', values: 1x50}
      - {series: 'swarph_cell_protected{instance="m",role="held-unknown"}', values: 0x50}
      - {series: 'swarph_cell_held{instance="m",role="held-unknown"}', values: 1x50}
      - {series: 'swarph_cell_state{instance="m",role="held-unknown",state="unknown"}', values: 1x50}
      - {series: 'swarph_cell_protected{instance="m",role="tripped"}', values: 0x50}
      - {series: 'swarph_cell_breaker_open{instance="m",role="tripped"}', values: 1x50}
      - {series: 'swarph_cell_protected{instance="m",role="lost"}', values: 0x50}
      - {series: 'swarph_cell_state{instance="m",role="lost",state="unknown"}', values: 1x50}
    alert_rule_test:
      - {eval_time: 39m, alertname: SwarphCellUnprotected}
      - eval_time: 41m
        alertname: SwarphCellUnprotected
        exp_alerts:
          - exp_labels: {instance: m, role: a}
            exp_annotations: {summary: Cell a on m could not be recovered; see swarph status a}
      - {eval_time: 29m, alertname: SwarphCellUnknown}
      - eval_time: 45m
        alertname: SwarphCellUnknown
        exp_alerts:
          - exp_labels: {instance: m, role: lost}
            exp_annotations: {summary: swarph cannot tell what cell lost on m is doing; see swarph status lost}
