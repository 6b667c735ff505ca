{{- range $name, $spec := .Values.sizingPolicies }}
---
apiVersion: snug.vpa/v1alpha1
kind: SizingPolicy
{{ include "snug.metadata" (list $ $name (dict "clusterScoped" true)) }}
spec: {{ toJson $spec }}
{{- end }}
