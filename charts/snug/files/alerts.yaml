# The chart narrows job="snug" to the release's own metrics Service.
groups:
  - name: snug
    rules:
      - alert: SnugDown
        expr: absent(up{job="snug"} == 1)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No replica of snug answers.
          description: New pods start at their template's size, and OOM kills are not answered. Look at snug's pods.

      - alert: SnugHasNoLeader
        expr: max by (namespace, job) (snug_leader{job="snug"}) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No replica of snug holds the lease.
          description: Nothing is recommended or resized. The log says why the lease cannot be taken.

      - alert: SnugCacheStale
        expr: snug_cache_fresh{job="snug"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} has lost its view of the cluster."
          description: It disrupts nothing meanwhile. The log names the watch that fails.

      - alert: SnugUsageStale
        expr: time() - max by (namespace, job) (snug_usage_last_success_timestamp_seconds{job="snug"}) > 600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: snug cannot read usage.
          description: Targets stand still and nothing shrinks. Check metrics-server, or the usage source in use.

      - alert: SnugCheckpointsFailing
        expr: sum by (namespace, job) (increase(snug_checkpoint_writes_total{job="snug", result="error"}[20m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: snug cannot save usage history.
          description: A restart would lose what it has learnt since the last checkpoint. The log gives the cause.

      - alert: SnugPodsWentUnsized
        expr: max by (namespace, job) (increase(snug_admission_unsized_pods_total{job="snug"}[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: 'About {{ $value | printf "%.0f" }} pods started at their template''s size in the last 30 minutes.'
          description: >-
            If snug_admission_overflows_total rose, too many came at once: add replicas of snug. Otherwise the API
            server got no answer in time: check snug_admission_works, snug's CPU and the webhook's timeout.

      - alert: SnugWorkloadsNeedAttention
        expr: >-
          max by (namespace, job, reason) (snug_workloads_held{job="snug",
          reason=~"AdmissionDown|ReplacementUnchanged|LeakSuspected|PDBForbidden|StateUnreadable|SizingPolicyInvalid"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} workloads are held back: {{ $labels.reason }}."
          description: This does not pass by itself. A condition on each VPA gives the cause and the fix.

      - alert: SnugKillsContinue
        expr: sum by (vpa_namespace, vpa_name) (increase(snug_oom_kills_total{job="snug"}[15m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "OOM kills go on under the VPA {{ $labels.vpa_namespace }}/{{ $labels.vpa_name }}."
          description: Its conditions say what keeps the memory from being raised.
