{{/* Short enough for the longest suffix, "-admission-controller". */}}
{{- define "snug.fullname" -}}
{{- $name := .Values.nameOverride | default .Chart.Name -}}
{{- $joined := ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name) -}}
{{ .Values.fullnameOverride | default $joined | trunc 42 | trimSuffix "-" }}
{{- end }}

{{/* The name is fixed: by it the webhook skips snug's own pods, so that they can always start. */}}
{{- define "snug.selectorLabels" -}}
app.kubernetes.io/name: snug
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes (list $ name), or (list $ name extra) where `extra` may have labels, annotations and another namespace. */}}
{{- define "snug.metadata" -}}
{{- $ := first . }}
{{- $extra := ternary (last .) dict (eq (len .) 3) }}
{{- $own := include "snug.selectorLabels" $ | fromYaml }}
{{- $_ := set $own "app.kubernetes.io/version" $.Chart.AppVersion }}
{{- $_ := set $own "app.kubernetes.io/managed-by" $.Release.Service }}
{{- $_ := set $own "helm.sh/chart" (printf "%s-%s" $.Chart.Name $.Chart.Version) -}}
metadata:
  name: {{ index . 1 | quote }}
  {{- if not $extra.clusterScoped }}
  namespace: {{ $extra.namespace | default $.Release.Namespace | quote }}
  {{- end }}
  labels:
    {{- merge $own ($extra.labels | default dict) $.Values.commonLabels | toYaml | nindent 4 }}
  {{- with $extra.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{- define "snug.webhookService" -}}
{{ .Values.admissionController.service.name | default (printf "%s-webhook" (include "snug.fullname" .)) }}
{{- end }}

{{- define "snug.webhookConfig" -}}
{{ include "snug.fullname" . }}-webhook-config
{{- end }}

{{- define "snug.admissionLease" -}}
{{ include "snug.fullname" . }}-admission
{{- end }}

{{/* Upstream's Job leaves its Secret behind, and Helm would refuse to create one of that name. */}}
{{- define "snug.tlsSecret" -}}
{{- $name := .Values.admissionController.tls.secretName | default "" }}
{{- $taken := and (eq $name "vpa-tls-certs") (eq (include "snug.certificates" .) "snug") -}}
{{ ternary "" $name $taken | default (printf "%s-tls" (include "snug.fullname" .)) }}
{{- end }}

{{/* Where the webhook's certificates come from: snug, cert-manager, values or secret. Empty without a webhook. */}}
{{- define "snug.certificates" -}}
{{- with .Values.admissionController }}
{{- if or (not .enabled) $.Values.dryRun }}
{{- else if and .certManager.enabled .tls.create }}
{{- fail "admissionController: set only one of certManager.enabled and tls.create" }}
{{- else if .certManager.enabled }}cert-manager
{{- else if .tls.create }}values
{{- else if .certGen.enabled }}snug
{{- else }}secret
{{- end }}
{{- end }}
{{- end }}
