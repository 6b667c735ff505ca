{{- $name := include "snug.fullname" . }}
{{- $stack := .Values.prometheusStackRelease }}
{{- $selected := ternary dict (dict "labels" (dict "release" $stack)) (empty $stack) -}}
apiVersion: v1
kind: Service
{{ include "snug.metadata" (list . (print $name "-metrics") (dict "labels" (dict "app.kubernetes.io/component" "metrics"))) }}
spec:
  clusterIP: None
  {{- /* A replica that is not ready is the one whose metrics matter most. */}}
  publishNotReadyAddresses: true
  ports:
    - {name: metrics, port: {{ .Values.metrics.port | int }}, targetPort: metrics, protocol: TCP}
  selector: {{- include "snug.selectorLabels" . | nindent 4 }}

{{- if or $stack .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "snug.metadata" (list . $name (merge (deepCopy .Values.serviceMonitor) $selected)) }}
spec:
  selector:
    matchLabels: {{- include "snug.componentLabels" (list . (dict "component" "metrics")) | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval }}
{{- end }}

{{- if or $stack .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "snug.metadata" (list . $name (merge (deepCopy .Values.prometheusRule) $selected)) }}
spec:
  {{- $own := printf "job=%q, namespace=%q" (print $name "-metrics") .Release.Namespace }}
  {{- .Files.Get "files/alerts.yaml" | replace "job=\"snug\"" $own | trim | nindent 2 }}
{{- end }}

{{- if or $stack .Values.grafanaDashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
{{ include "snug.metadata" (list . (print $name "-dashboard") .Values.grafanaDashboard) }}
data:
  snug.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
