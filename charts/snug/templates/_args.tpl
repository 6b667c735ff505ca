{{/* The arguments of one component, as a YAML list. Takes (list $ component). */}}
{{- define "snug.args" -}}
{{- $ := first . }}
{{- $c := last . }}
- run
- --roles={{ join "," $c.roles }}
- --address=:{{ $.Values.metrics.port | int }}
{{- if and $.Values.vpaObjectNamespace $.Values.ignoredVpaObjectNamespaces }}
{{- fail "set only one of vpaObjectNamespace and ignoredVpaObjectNamespaces" }}
{{- end }}
{{- with $.Values.vpaObjectNamespace }}
- --vpa-object-namespace={{ . }}
{{- end }}
{{- with $.Values.ignoredVpaObjectNamespaces }}
- --ignored-vpa-object-namespaces={{ join "," . }}
{{- end }}
{{- if $.Values.dryRun }}
- --dry-run=true
{{- end }}
{{- if not $.Values.inPlace }}
- --in-place=false
{{- end }}
{{- with $.Values.algorithm }}
- --algorithm={{ . }}
{{- end }}
{{- with $.Values.limits }}
- --limits={{ nospace . }}
{{- end }}
{{- with $.Values.minHistory }}
- --min-history={{ . }}
{{- end }}
{{- with $.Values.minLimitHistory }}
- --min-limit-history={{ . }}
{{- end }}
{{- if and $.Values.canaryWait (has "updater" $c.roles) }}
- --canary-wait={{ $.Values.canaryWait }}
{{- end }}
{{- if ne $.Values.usageSource "metrics-api" }}
- --usage-source={{ $.Values.usageSource }}
{{- end }}
{{- with $.Values.upstreamLeases }}
- --upstream-leases={{ join "," . }}
{{- end }}

{{- if without $c.roles "admission" }}
{{- /* It names the Lease with the settings too. */}}
- --leader-elect-resource-name={{ $c.leaseName }}
{{- end }}
{{- if $c.elects }}
- --leader-elect=true
- --leader-elect-resource-namespace={{ $c.leaseNamespace }}
- --leader-elect-lease-duration={{ $c.leaderElection.leaseDuration }}
- --leader-elect-renew-deadline={{ $c.leaderElection.renewDeadline }}
- --leader-elect-retry-period={{ $c.leaderElection.retryPeriod }}
{{- end }}

{{- if and (has "updater" $c.roles) (include "snug.certificates" $) }}
- --admission-controller-status-lease-name={{ include "snug.admissionLease" $ }}
{{- end }}
{{- if and (without $c.roles "recommender") (include "snug.certificates" $) }}
- --webhook-config-name={{ include "snug.webhookConfig" $ }}
{{- end }}

{{- if has "admission" $c.roles }}
- --status-lease-name={{ include "snug.admissionLease" $ }}
{{- $admission := $.Values.admissionController }}
{{- $certificates := include "snug.certificates" $ }}
- --port={{ (first $admission.service.ports).targetPort | int }}
- --webhook-service={{ include "snug.webhookService" $ }}
- --register-webhook={{ $admission.registerWebhook }}
{{- if $admission.registerWebhook }}
{{- with $admission.mutatingWebhookConfiguration }}
{{- if or .namespaceSelector .objectSelector .annotations (ne (int (first $admission.service.ports).port) 443) }}
{{- fail "admissionController.registerWebhook needs the Service's port 443, and no selectors or annotations for the webhook" }}
{{- end }}
{{- end }}
- --webhook-timeout-seconds={{ $admission.mutatingWebhookConfiguration.timeoutSeconds | int }}
- --webhook-failure-policy-fail={{ eq $admission.mutatingWebhookConfiguration.failurePolicy "Fail" }}
{{- else }}
- --patch-ca-bundle={{ ne $certificates "cert-manager" }}
{{- end }}
{{- if eq $certificates "snug" }}
- --certificate-secret={{ include "snug.tlsSecret" $ }}
{{- else if not (include "snug.mountsOwnCertificates" $) }}
- --client-ca-file=/etc/tls-certs/ca.crt
- --tls-cert-file=/etc/tls-certs/tls.crt
- --tls-private-key=/etc/tls-certs/tls.key
{{- end }}
{{- end }}

{{- if include "snug.splitsRoles" $ }}
{{- include "snug.sharedArgs" . }}
{{- end }}
{{- range $c.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

{{/* Those of the other roles' extraArgs that all roles must agree on. Takes (list $ component). */}}
{{- define "snug.sharedArgs" -}}
{{- $ := first . }}
{{- $c := last . }}
{{- $shared := join "|" (list "algorithm" "limits" "min-history" "min-limit-history" "oom-bump-up-ratio"
      "oom-min-bump-up-bytes" "container-recommendation-max-allowed-(cpu|memory)" "max-allowed-cpu-boost"
      "larger-nodes") }}
{{- range $role, $key := dict "recommender" "recommender" "updater" "updater" "admission" "admissionController" }}
{{- $values := get $.Values $key }}
{{- if and $values.enabled (not (has $role $c.roles)) }}
{{- /* A flag's value may be the next argument. */}}
{{- range regexFindAll (printf "(?m)^--((%s)[=\n].*|in-place(=.*)?)$" $shared) (join "\n" ($values.extraArgs | default list)) -1 }}
- {{ replace "\n" "=" . | quote }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
