{{/* RBAC rules as YAML lists. Each takes (list $ component). With dryRun, none of them writes. */}}

{{/* For objects that have no namespace. */}}
{{- define "snug.rules.cluster" -}}
{{- $ := first . }}
{{- $c := last . }}
- {apiGroups: [""], resources: [nodes, namespaces], verbs: [list, watch]}
- {apiGroups: [snug.vpa], resources: [sizingpolicies], verbs: [list, watch]}
{{- if and (has "recommender" $c.roles) (not $.Values.dryRun) }}
- {apiGroups: [snug.vpa], resources: [sizingpolicies/status], verbs: [patch]}
{{- end }}
{{- if and (eq $.Values.usageSource "kubelet") (without $c.roles "admission") }}
- {apiGroups: [""], resources: [nodes, nodes/metrics], verbs: [get]}
{{- end }}
{{- /* These two show whether and where admission works, and whether another autoscaler is still at work. */}}
- {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations], verbs: [list, watch]}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [vpa-admission-controller, {{ include "snug.admissionLease" $ }}{{ range $.Values.upstreamLeases }}, {{ base . | quote }}{{ end }}]
  verbs: [get, list, watch]
{{- if has "admission" $c.roles }}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations]
  resourceNames: [{{ include "snug.webhookConfig" $ }}]
  verbs: [get, update, patch]
{{- if $.Values.admissionController.registerWebhook }}
- {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations], verbs: [create]}
{{- end }}
{{- end }}
{{- range $.Values.rbac.extraRules }}
- {{ toJson . }}
{{- end }}
{{- end }}

{{/* For the namespaces in which snug acts. */}}
{{- define "snug.rules.workloads" -}}
{{- $ := first . }}
{{- $c := last . }}
{{- $writes := not $.Values.dryRun }}
- {apiGroups: [""], resources: [pods, limitranges, resourcequotas, replicationcontrollers], verbs: [list, watch]}
- {apiGroups: [apps], resources: [deployments, replicasets, statefulsets, daemonsets], verbs: [list, watch]}
- {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [list, watch]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, watch]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
- {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers], verbs: [get, list, watch]}
{{- range $.Values.customOwners }}
- {apiGroups: [{{ quote .apiGroup }}], resources: {{ toJson .resources }}, verbs: [list, watch]}
- {apiGroups: [{{ quote .apiGroup }}], resources: [{{ join "/scale, " .resources }}/scale], verbs: [get]}
{{- end }}

{{- if without $c.roles "admission" }}
{{- /* Only Events tell a node's OOM kill from one at the container's limit. */}}
- {apiGroups: [""], resources: [events], verbs: [list, watch]}
{{- if eq $.Values.usageSource "metrics-api" }}
- {apiGroups: [metrics.k8s.io], resources: [pods], verbs: [list]}
{{- else if eq $.Values.usageSource "external" }}
{{- /* The metrics' names are flags, which the chart does not know. */}}
- {apiGroups: [external.metrics.k8s.io], resources: ["*"], verbs: [list]}
{{- end }}
{{- if $writes }}
- {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers, verticalpodautoscalers/status], verbs: [patch]}
- {apiGroups: [""], resources: [events], verbs: [create, patch]}
{{- end }}
{{- end }}

{{- if has "admission" $c.roles }}
{{- /* A dry run of a patch, or of a creation while there is no VPA, shows that the API server reaches the webhook. */}}
- {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers], verbs: [patch, create]}
{{- end }}

{{- if has "recommender" $c.roles }}
- {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalercheckpoints], verbs: [get, list, watch]}
{{- if $writes }}
- {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalercheckpoints], verbs: [create, patch, delete]}
{{- /* For a SizingPolicy's createVPAs. snug deletes only a VPA of its own, once a person's has taken over. */}}
- {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers], verbs: [create, delete]}
{{- end }}
{{- end }}

{{- if has "updater" $c.roles }}
- {apiGroups: [""], resources: [pods], verbs: [get]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get]}
{{- if $writes }}
- {apiGroups: [""], resources: [pods{{ if $.Values.inPlace }}, pods/resize{{ end }}], verbs: [patch]}
- {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
{{- /* A resize that restarts a container takes its share of the budget, as an eviction does. */}}
- {apiGroups: [policy], resources: [poddisruptionbudgets/status], verbs: [patch]}
{{- end }}
{{- end }}
{{- end }}

{{/* For the webhook's certificates and lease, in snug's own namespace. */}}
{{- define "snug.rules.admission" -}}
{{- $ := first . }}
{{- include "snug.rules.lease" (include "snug.admissionLease" $) }}
{{- if eq (include "snug.certificates" $) "snug" }}
- {apiGroups: [""], resources: [secrets], resourceNames: [{{ include "snug.tlsSecret" $ }}], verbs: [get, patch]}
{{- end }}
{{- end }}

{{/* For the Lease in which the leader publishes its settings. A server-side apply creates it by name. */}}
{{- define "snug.rules.settings" }}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ . }}-settings], verbs: [create, patch]}
{{- end }}

{{/* Takes the lease's name. RBAC cannot limit `create` by name. */}}
{{- define "snug.rules.lease" }}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ . }}], verbs: [get, update, patch]}
{{- end }}
