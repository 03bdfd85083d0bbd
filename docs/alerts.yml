# Alert rules for the metrics of "swarph status" and "swarph fleet census".
groups:
  - name: swarph
    rules:
      # 15 minutes gives the watchdog a cycle in which to recover the cell itself.
      - alert: SwarphCellDeadOrStalled
        expr: |
          sum without (state) (swarph_cell_state{state=~"dead|stalled"}) > 0
          unless swarph_cell_held == 1
        for: 15m
        annotations:
          summary: "Cell {{ $labels.role }} on {{ $labels.instance }} is dead or stalled"

      - alert: SwarphBreakerOpen
        expr: swarph_cell_breaker_open == 1 unless swarph_cell_held == 1
        annotations:
          summary: "Cell {{ $labels.role }} on {{ $labels.instance }} is no longer respawned"

      # A cell that is stopped or on hold is so by choice, and an open breaker and unknown have their own alerts.
      - alert: SwarphCellUnprotected
        expr: |
          swarph_cell_protected == 0
          unless swarph_cell_held == 1
          unless swarph_cell_breaker_open == 1
          unless sum without (state) (swarph_cell_state{state=~"stopped|unknown"}) > 0
        for: 30m
        annotations:
          summary: "Cell {{ $labels.role }} on {{ $labels.instance }} could not be recovered; see swarph status {{ $labels.role }}"

      - alert: SwarphCellUnknown
        expr: sum without (state) (swarph_cell_state{state="unknown"}) > 0 unless swarph_cell_held == 1
        for: 30m
        annotations:
          summary: "swarph cannot tell what cell {{ $labels.role }} on {{ $labels.instance }} is doing; see swarph status {{ $labels.role }}"

      # This also fires when the metrics file itself has stopped being rewritten.
      - alert: SwarphWatchdogNotRunning
        expr: time() - swarph_watchdog_last_pass_timestamp_seconds > 15 * 60
        for: 5m
        annotations:
          summary: "No watchdog pass on {{ $labels.instance }} for 15 minutes"

      - alert: SwarphLaneUnblocked
        expr: swarph_lane_class{class="UNBLOCKED"} == 1
        for: 5m
        annotations:
          summary: "Lane {{ $labels.lane }} is waiting for work that is done"
