{{- if include "snug.certificates" . }}
{{- $admission := .Values.admissionController }}
{{- $service := include "snug.webhookService" . -}}
apiVersion: v1
kind: Service
{{ include "snug.metadata" (list . $service (pick $admission.service "annotations")) }}
spec:
  ipFamilyPolicy: PreferDualStack
  ports: {{- toYaml $admission.service.ports | nindent 4 }}
  selector:
    {{- $component := ternary "admission-controller" "controller" (not (empty (include "snug.splitsRoles" .))) }}
    {{- include "snug.componentLabels" (list . (dict "component" $component)) | nindent 4 }}

{{- if not $admission.registerWebhook }}
{{- $settings := $admission.mutatingWebhookConfiguration }}
{{- $annotations := deepCopy $settings.annotations }}
{{- if $admission.certManager.enabled }}
{{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" .Release.Namespace $service) }}
{{- end }}

{{- $namespaces := $settings.namespaceSelector.matchExpressions | default list }}
{{- with .Values.vpaObjectNamespace }}
{{- $namespaces = append $namespaces (dict "key" "kubernetes.io/metadata.name" "operator" "In" "values" (list .)) }}
{{- end }}
{{- with .Values.ignoredVpaObjectNamespaces }}
{{- $namespaces = append $namespaces (dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" .) }}
{{- end }}
{{- /*
AKS adds its own namespaces to this selector and so comes to own the field, which fails the next server-side apply.
So a chart that sets the field tells AKS to leave it alone, and keeps those namespaces out itself.
*/}}
{{- if and (or $namespaces $settings.namespaceSelector) (not (hasKey $annotations "admissions.enforcer/disabled")) }}
{{- $_ := set $annotations "admissions.enforcer/disabled" "true" }}
{{- $namespaces = append $namespaces (dict "key" "kubernetes.azure.com/managedby" "operator" "NotIn" "values" (list "aks")) }}
{{- end }}
{{- $objects := $settings.objectSelector.matchExpressions | default list }}
{{- $objects = append $objects (dict "key" "app.kubernetes.io/name" "operator" "NotIn" "values" (list "snug")) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
{{ include "snug.metadata" (list . (include "snug.webhookConfig" .) (dict "clusterScoped" true "annotations" $annotations)) }}
webhooks:
  - name: vpa.k8s.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: {{ $settings.failurePolicy }}
    timeoutSeconds: {{ $settings.timeoutSeconds | int }}
    {{- /* snug or cert-manager fills in caBundle, and no apply takes it out again. */}}
    clientConfig:
      service:
        name: {{ $service }}
        namespace: {{ .Release.Namespace | quote }}
        port: {{ (first $admission.service.ports).port | int }}
    {{- with merge (ternary (dict "matchExpressions" $namespaces) dict (not (empty $namespaces))) $settings.namespaceSelector }}
    namespaceSelector: {{- toYaml . | nindent 6 }}
    {{- end }}
    objectSelector: {{- merge (dict "matchExpressions" $objects) $settings.objectSelector | toYaml | nindent 6 }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: Namespaced}
      - apiGroups: [autoscaling.k8s.io]
        apiVersions: ["*"]
        resources: [verticalpodautoscalers]
        operations: [CREATE, UPDATE]
        scope: Namespaced
{{- end }}
{{- end }}
