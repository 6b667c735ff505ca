{{/*
One role's own values as JSON, in this chart's terms. Takes (list $ key). Upstream's values file has blanks for what is
unset, and names its own images and its own way to mount certificates.
*/}}
{{- define "snug.roleValues" -}}
{{- $ := first . }}
{{- $values := deepCopy (get $.Values (last .)) }}
{{- range $map := list $values $values.image $values.leaderElection $values.podDisruptionBudget }}
  {{- range $key, $value := $map }}
    {{- if kindIs "invalid" $value }}{{ $_ := unset $map $key }}{{ end }}
  {{- end }}
{{- end }}
{{- if regexMatch "(^|/)vpa-(recommender|updater|admission-controller)$" (dig "image" "repository" "" $values) }}
  {{- $_ := unset $values "image" }}
{{- end }}
{{- if hasKey $values "logLevel" }}
  {{- $_ := set $values "extraArgs" (prepend ($values.extraArgs | default list) (printf "--v=%d" (int $values.logLevel))) }}
{{- end }}
{{- if and (eq (last .) "admissionController") (not (include "snug.mountsOwnCertificates" $)) }}
  {{- range $list := list "volumes" "volumeMounts" }}
    {{- $kept := list }}
    {{- range get $values $list | default list }}
      {{- if ne .name "tls-certs" }}{{ $kept = append $kept . }}{{ end }}
    {{- end }}
    {{- $_ := set $values $list $kept }}
  {{- end }}
{{- end }}
{{- toJson $values }}
{{- end }}

{{/* Not empty if the values mount an existing Secret as upstream's do, with the file names that the flags default to. */}}
{{- define "snug.mountsOwnCertificates" -}}
{{- if eq (include "snug.certificates" .) "secret" }}
  {{- range .Values.admissionController.volumes }}
    {{- if eq .name "tls-certs" }}yes{{ end }}
  {{- end }}
{{- end }}
{{- end }}
