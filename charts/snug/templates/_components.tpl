{{/*
The Deployments to render, as a JSON list: one for all roles, or one per role. Each has the top-level pod settings
with those of its roles laid over them, and `name`, `component`, `roles` and `serviceAccountName`.
*/}}
{{- define "snug.components" -}}
{{- $adding := list "extraArgs" "extraEnv" "volumes" "volumeMounts" }}
{{- $replacing := include "snug.podSettings" $ | splitList " " }}
{{- $split := not (empty (include "snug.splitsRoles" $)) }}
{{- $keys := dict "recommender" "recommender" "updater" "updater" "admission" "admissionController" }}

{{- $groups := dict }}
{{- range $role := list "recommender" "updater" "admission" }}
  {{- $key := get $keys $role }}
  {{- if and (get $.Values $key).enabled (not (and $.Values.dryRun (eq $role "admission"))) }}
    {{- $component := ternary (kebabcase $key) "controller" $split }}
    {{- $_ := set $groups $component (append (get $groups $component | default list) $role) }}
  {{- end }}
{{- end }}
{{- if not $groups }}{{ fail "enable at least one of recommender, updater and admissionController" }}{{ end }}

{{- $components := list }}
{{- range $component, $roles := $groups }}
  {{- $name := print (include "snug.fullname" $) (ternary (print "-" $component) "" $split) }}
  {{- $settings := dict "name" $name "component" $component "roles" $roles }}
  {{- range concat $adding $replacing }}
    {{- if hasKey $.Values . }}{{ $_ := set $settings . (deepCopy (get $.Values .)) }}{{ end }}
  {{- end }}
  {{- range $role := $roles }}
    {{- range $setting, $value := include "snug.roleValues" (list $ (get $keys $role)) | fromJson }}
      {{- if has $setting $adding }}
        {{- $_ := set $settings $setting (concat (get $settings $setting | default list) $value | uniq) }}
      {{- else if not (has $setting $replacing) }}
      {{- else if not $split }}
        {{- fail (printf "%s.%s needs splitRoles=true; or set %s at the top level, for all roles" (get $keys $role) $setting $setting) }}
      {{- else if kindIs "map" $value }}
        {{- $_ := set $settings $setting (mustMergeOverwrite (get $settings $setting | default dict) $value) }}
      {{- else }}
        {{- $_ := set $settings $setting $value }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- $_ := set $settings "serviceAccountName" ($settings.serviceAccount.name | default $name) }}
  {{- $_ := set $settings "elects" (and $settings.leaderElection.enabled (not (empty (without $roles "admission")))) }}
  {{- if and (without $roles "admission") (not $settings.elects) (gt (int $settings.replicas) 1) }}
    {{- fail "leaderElection.enabled=false needs replicas=1: two replicas would both act on every pod" }}
  {{- end }}
  {{- $_ := set $settings "leaseName" ($settings.leaderElection.resourceName | default $name) }}
  {{- $_ := set $settings "leaseNamespace" ($settings.leaderElection.resourceNamespace | default $.Release.Namespace) }}
  {{- $components = append $components $settings }}
{{- end }}
{{- toJson $components }}
{{- end }}

{{/* The settings that a role can have only in a Deployment of its own. */}}
{{- define "snug.podSettings" -}}
{{- list "replicas" "revisionHistoryLimit" "updateStrategy" "resources" "nodeSelector" "tolerations" "affinity"
      "topologySpreadConstraints" "priorityClassName" "hostNetwork" "annotations" "podLabels" "podAnnotations"
      "podSecurityContext" "containerSecurityContext" "serviceAccount" "podDisruptionBudget" "leaderElection" "image"
      | join " " }}
{{- end }}

{{/* Not empty if each role gets a Deployment of its own. */}}
{{- define "snug.splitsRoles" -}}
{{- if kindIs "bool" .Values.splitRoles }}
  {{- if .Values.splitRoles }}yes{{ end }}
{{- else }}
  {{- range $key := list "recommender" "updater" "admissionController" }}
    {{- range $setting, $_ := include "snug.roleValues" (list $ $key) | fromJson }}
      {{- if has $setting (include "snug.podSettings" $ | splitList " ") }}yes{{ end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}

{{/* Takes (list $ component). */}}
{{- define "snug.componentLabels" -}}
{{ include "snug.selectorLabels" (first .) }}
app.kubernetes.io/component: {{ (last .).component }}
{{- end }}
