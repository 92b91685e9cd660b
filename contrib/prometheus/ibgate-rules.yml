# Alert rules for the text files of 'ibgate healthcheck', 'sweep' and 'quality'.
groups:
  - name: ibgate-nodes
    rules:
      # A port that is still initializing at boot fails one run, whose verdict stands until the next.
      - alert: IbgateNodeFailed
        expr: ibgate_verdict == 2
        for: 12m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has a bad InfiniBand port"
          description: "Run 'ibgate check' on the node: it names the port, its switch and the next step."

      - alert: IbgateNodeWarning
        expr: ibgate_verdict == 1
        for: 6h
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.instance }} has had an InfiniBand warning for six hours"
          description: "Run 'ibgate check' on the node."

      - alert: IbgateCannotJudge
        expr: ibgate_verdict == 3
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The gate cannot evaluate {{ $labels.instance }}"
          description: "Run 'ibgate check' and 'ibgate doctor' on the node."

      - alert: IbgateNodeHeld
        expr: ibgate_held == 1
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} stays drained until an administrator resumes it"
          description: "'ibgate history' on the node says why. Repair the link, then run 'ibgate release'."

      - alert: IbgateCapReached
        expr: count by (job) (ibgate_capped == 1)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Failed nodes in service because max_drained is reached: {{ $value }}"
          description: "Run 'ibgate fleet', and look for a switch, subnet manager or profile that they share."

      # 30 minutes suits a HealthCheckInterval of up to 10.
      - alert: IbgateStopped
        expr: time() - ibgate_last_run_timestamp_seconds > 30 * 60
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The gate has stopped running on {{ $labels.instance }}"
          description: "Its metrics are out of date. Run 'ibgate doctor' on the node."

      # A node that boots without its file has no timestamp that could grow old.
      - alert: IbgateMetricsGone
        expr: |
          max by (job, instance) (max_over_time(ibgate_last_run_timestamp_seconds[1d]))
          unless on (job, instance) ibgate_last_run_timestamp_seconds
          and on (job, instance) up == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is up, and the gate's metrics are gone"
          description: "Run 'ibgate doctor' on the node, and check node_exporter's textfile directory."

  - name: ibgate-fabric
    rules:
      - alert: IbgateSweepFailed
        expr: ibgate_sweep_verdict >= 2
        labels:
          severity: warning
        annotations:
          summary: "The sweep from {{ $labels.instance }} found a fault, or could not finish"
          description: "Run 'ibgate sweep' there."

      # Two nightly sweeps, and some slack.
      - alert: IbgateSweepStopped
        expr: time() - ibgate_sweep_last_run_timestamp_seconds > 50 * 3600
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has not swept the fabric for two days"
          description: "Check the timer or cron job that runs 'ibgate sweep'."

      - alert: IbgateCableToReplace
        expr: ibgate_quality_finding{severity="failure"} > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.where }} fails {{ $labels.code }}"
          description: "'ibgate explain {{ $labels.code }}' says what to do."

      - alert: IbgateQualityCannotJudge
        expr: ibgate_quality_verdict == 3
        labels:
          severity: warning
        annotations:
          summary: "Link quality could not be evaluated on {{ $labels.instance }}"
          description: "Run 'ibgate quality' on the telemetry by hand."

      - alert: IbgateQualityStopped
        expr: time() - ibgate_quality_last_run_timestamp_seconds > 50 * 3600
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has not evaluated link quality for two days"
          description: "Check the job that runs 'ibgate quality', and that telemetry still arrives."
