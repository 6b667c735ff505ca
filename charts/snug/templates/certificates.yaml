{{- $source := include "snug.certificates" . }}
{{- $secret := include "snug.tlsSecret" . }}

{{- if eq $source "snug" }}
{{- /* snug fills it in. Because it exists, snug needs no right to create Secrets. */ -}}
apiVersion: v1
kind: Secret
{{ include "snug.metadata" (list . $secret) }}
type: Opaque

{{- else if eq $source "values" }}
{{- $tls := .Values.admissionController.tls -}}
apiVersion: v1
kind: Secret
{{ include "snug.metadata" (list . $secret) }}
type: Opaque
data:
  ca.crt: {{ required "admissionController.tls.create needs tls.caCert" $tls.caCert | b64enc }}
  tls.crt: {{ required "admissionController.tls.create needs tls.cert" $tls.cert | b64enc }}
  tls.key: {{ required "admissionController.tls.create needs tls.key" $tls.key | b64enc }}

{{- else if eq $source "cert-manager" }}
{{- $settings := .Values.admissionController.certManager }}
{{- $service := include "snug.webhookService" . }}
{{- $issuer := ternary $settings.issuerRef dict (not (empty $settings.issuerRef.name)) }}
{{- $annotated := pick $settings "annotations" }}
{{- if eq (empty $issuer) (not $settings.createSelfSignedIssuer.enabled) }}
{{- fail "admissionController.certManager needs exactly one of issuerRef and createSelfSignedIssuer.enabled" }}
{{- end }}
{{- if not $issuer }}
{{- /* A lasting authority signs the short-lived certificates, so a renewal leaves the CA bundle as it is. */}}
{{- $name := include "snug.fullname" . }}
{{- $issuer = dict "kind" "Issuer" "name" (print $name "-ca") -}}
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "snug.metadata" (list . (print $name "-self-signed") $annotated) }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "snug.metadata" (list . $issuer.name $annotated) }}
spec:
  isCA: true
  commonName: {{ $issuer.name }}
  secretName: {{ $issuer.name }}
  duration: {{ $settings.createSelfSignedIssuer.duration | default "87600h0m0s" }}
  {{- with $settings.createSelfSignedIssuer.renewBefore }}
  renewBefore: {{ . }}
  {{- end }}
  privateKey: {rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: {{ $name }}-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "snug.metadata" (list . $issuer.name $annotated) }}
spec:
  ca: {secretName: {{ $issuer.name }}}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "snug.metadata" (list . $service $annotated) }}
spec:
  secretName: {{ $secret }}
  dnsNames: [{{ $service }}.{{ .Release.Namespace }}.svc]
  duration: {{ $settings.duration }}
  renewBefore: {{ $settings.renewBefore }}
  {{- if $settings.privateKey }}
  privateKey: {{ toJson $settings.privateKey }}
  {{- else if $settings.createSelfSignedIssuer.enabled }}
  {{- /* Each pod of a burst costs a handshake, and cert-manager's default, RSA, signs far more slowly. */}}
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  {{- end }}
  issuerRef: {{- toYaml $issuer | nindent 4 }}
{{- end }}
