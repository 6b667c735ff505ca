{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "snug.metadata" (list . (include "snug.fullname" .)) }}
spec:
  podSelector:
    matchLabels: {{- include "snug.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  ingress:
    {{- range $port, $peers := dict "metrics" $policy.metricsFrom "webhook" $policy.webhookFrom }}
    - ports:
        - {port: {{ $port }}, protocol: TCP}
      {{- with $peers }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
  {{- with $policy.egress }}
  egress: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
