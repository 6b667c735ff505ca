{{- /* A Role and its binding, or a ClusterRole if there is no namespace. */}}
{{- define "snug.grant" }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $metadata := include "snug.metadata" (list .root .name (dict "namespace" .namespace "clusterScoped" (empty .namespace))) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ $metadata }}
rules: {{- .rules | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ .name }}}
subjects:
  - {kind: ServiceAccount, name: {{ quote .to }}, namespace: {{ quote .root.Release.Namespace }}}
{{- end }}

{{- $accounts := dict }}
{{- range $c := include "snug.components" . | fromJsonArray }}
{{- if and $c.serviceAccount.create (not (hasKey $accounts $c.serviceAccountName)) }}
{{- $_ := set $accounts $c.serviceAccountName true }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "snug.metadata" (list $ $c.serviceAccountName $c.serviceAccount) }}
{{- end }}

{{- if $.Values.rbac.create }}
{{- $to := dict "root" $ "to" $c.serviceAccountName }}
{{- include "snug.grant" (merge (dict "name" $c.name "rules" (include "snug.rules.cluster" (list $ $c))) $to) }}
{{- include "snug.grant" (merge (dict
      "name" (print $c.name "-workloads")
      "namespace" $.Values.vpaObjectNamespace
      "rules" (include "snug.rules.workloads" (list $ $c))) $to) }}
{{- if and $c.elects (not $.Values.dryRun) }}
{{- include "snug.grant" (merge (dict
      "name" (print $c.name "-leader")
      "namespace" $c.leaseNamespace
      "rules" (include "snug.rules.lease" $c.leaseName)) $to) }}
{{- end }}
{{- if and (without $c.roles "admission") (not $.Values.dryRun) }}
{{- include "snug.grant" (merge (dict
      "name" (print $c.name "-settings")
      "namespace" $.Release.Namespace
      "rules" (include "snug.rules.settings" $c.leaseName)) $to) }}
{{- end }}
{{- if has "admission" $c.roles }}
{{- include "snug.grant" (merge (dict
      "name" (print $c.name "-webhook")
      "namespace" $.Release.Namespace
      "rules" (include "snug.rules.admission" (list $ $c))) $to) }}
{{- end }}
{{- end }}
{{- end }}

{{- if and .Values.rbac.create .Values.rbac.settingsReaders }}
{{- $name := print (include "snug.fullname" .) "-settings-reader" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "snug.metadata" (list . $name dict) }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "snug.metadata" (list . $name dict) }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
{{- range .Values.rbac.settingsReaders }}
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: {{ quote . }}}
{{- end }}
{{- end }}
