# For `promtool test rules`, against the rules as the chart renders them. Each alert must stay quiet, then fire.
rule_files: [alerts.yaml]
tests:
  - name: one replica down is tolerated, both are not
    interval: 1m
    input_series:
      - {series: 'up{job="snug-metrics", namespace="snug", pod="a"}', values: 0x60}
      - {series: 'up{job="snug-metrics", namespace="snug", pod="b"}', values: 1x20 0x40}
      - {series: 'up{job="snug-metrics", namespace="other-install", pod="c"}', values: 1x60}
    alert_rule_test:
      - {eval_time: 25m, alertname: SnugDown}
      - {eval_time: 35m, alertname: SnugDown, exp_alerts: [{exp_labels: {severity: warning}}]}

  - name: a standby is no fault, and neither is a quick failover
    interval: 1m
    input_series:
      - {series: 'snug_leader{job="snug-metrics", namespace="snug", pod="a"}', values: 1x5 0x55}
      - {series: 'snug_leader{job="snug-metrics", namespace="snug", pod="b"}', values: 0x7 1x20 0x30}
    alert_rule_test:
      - {eval_time: 20m, alertname: SnugHasNoLeader}
      - eval_time: 45m
        alertname: SnugHasNoLeader
        exp_alerts: [{exp_labels: &install {severity: warning, job: snug-metrics, namespace: snug}}]

  - name: a cache that stays stale
    interval: 1m
    input_series:
      - {series: 'snug_cache_fresh{job="snug-metrics", namespace="snug", pod="a"}', values: 0x5 1x15 0x30}
    alert_rule_test:
      - {eval_time: 15m, alertname: SnugCacheStale}
      - eval_time: 40m
        alertname: SnugCacheStale
        exp_alerts: [{exp_labels: {severity: warning, job: snug-metrics, namespace: snug, pod: a}}]

  - name: only the leader reads usage
    interval: 1m
    input_series:
      - series: 'snug_usage_last_success_timestamp_seconds{job="snug-metrics", namespace="snug", pod="a"}'
        values: 0+60x40 2400x40
      - series: 'snug_usage_last_success_timestamp_seconds{job="snug-metrics", namespace="snug", pod="b"}'
        values: 0x80
    alert_rule_test:
      - {eval_time: 60m, alertname: SnugUsageStale}
      - {eval_time: 70m, alertname: SnugUsageStale, exp_alerts: [{exp_labels: *install}]}

  - name: one failed write is tolerated, a run of them is not
    interval: 1m
    input_series:
      - series: 'snug_checkpoint_writes_total{job="snug-metrics", namespace="snug", result="error"}'
        values: 0 1x50 2+1x50
      - {series: 'snug_checkpoint_writes_total{job="snug-metrics", namespace="snug", result="ok"}', values: 0+5x100}
    alert_rule_test:
      - {eval_time: 45m, alertname: SnugCheckpointsFailing}
      - {eval_time: 90m, alertname: SnugCheckpointsFailing, exp_alerts: [{exp_labels: *install}]}

  - name: pods that went unsized, which both replicas count
    interval: 1m
    input_series:
      - {series: 'snug_admission_unsized_pods_total{job="snug-metrics", namespace="snug", pod="a"}', values: 0x20 7x60}
      - {series: 'snug_admission_unsized_pods_total{job="snug-metrics", namespace="snug", pod="b"}', values: 0x20 7x60}
    alert_rule_test:
      - {eval_time: 20m, alertname: SnugPodsWentUnsized}
      - {eval_time: 22m, alertname: SnugPodsWentUnsized, exp_alerts: [{exp_labels: *install}]}
      - {eval_time: 60m, alertname: SnugPodsWentUnsized}

  - name: ordinary waiting needs no person
    interval: 1m
    input_series:
      - {series: 'snug_workloads_held{job="snug-metrics", namespace="snug", reason="CoolingDown"}', values: 9x60}
      - {series: 'snug_workloads_held{job="snug-metrics", namespace="snug", reason="AdmissionDown"}', values: 0x20 2x40}
    alert_rule_test:
      - {eval_time: 30m, alertname: SnugWorkloadsNeedAttention}
      - eval_time: 40m
        alertname: SnugWorkloadsNeedAttention
        exp_alerts: [{exp_labels: {severity: warning, job: snug-metrics, namespace: snug, reason: AdmissionDown}}]

  - name: kills that a raise cured, and kills that go on
    interval: 1m
    input_series:
      - series: 'snug_oom_kills_total{job="snug-metrics", namespace="snug", vpa_namespace="shop", vpa_name="cured"}'
        values: 0 1 2 3x60
      - series: 'snug_oom_kills_total{job="snug-metrics", namespace="snug", vpa_namespace="shop", vpa_name="capped"}'
        values: 0+0.2x60
    alert_rule_test:
      - {eval_time: 20m, alertname: SnugKillsContinue}
      - eval_time: 45m
        alertname: SnugKillsContinue
        exp_alerts: [{exp_labels: {severity: warning, vpa_namespace: shop, vpa_name: capped}}]
