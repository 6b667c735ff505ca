{{- /* Helm renders the deepest folder first, so this speaks before another template trips over those values. */}}
{{- $roles := list "recommender" "updater" "admissionController" }}
{{- $lines := list }}
{{- $foreign := false }}
{{- range $role := $roles }}
  {{- $values := get $.Values $role }}
  {{- /* The same marks as in values.schema.json, which lets such values pass unchecked. */}}
  {{- $foreign = or $foreign (pick $values "replicaCount" "pdb" "securityContext" "extraEnvVars" "generateCertificate") }}
  {{- if kindIs "map" $values.extraArgs }}
    {{- $foreign = true }}
    {{- $flags := list }}
    {{- range $flag, $value := $values.extraArgs }}{{ $flags = append $flags (printf "--%s=%v" $flag $value) }}{{ end }}
    {{- $lines = append $lines (printf "%s.extraArgs: write the list %s" $role (toJson $flags)) }}
  {{- end }}
{{- end }}
{{- if $foreign }}
  {{- range $pattern, $advice := .Files.Get "files/other-charts.yaml" | fromYaml }}
    {{- range $role := $roles }}
      {{- $key := replace "ROLE" $role $pattern }}
      {{- $found := $.Values.AsMap }}
      {{- $has := true }}
      {{- range splitList "." $key }}
        {{- $has = and $has (kindIs "map" $found) (hasKey $found .) }}
        {{- if $has }}{{ $found = get $found . }}{{ end }}
      {{- end }}
      {{- if $has }}{{ $lines = append $lines (printf "%s: %s" $key (replace "ROLE" $role $advice)) }}{{ end }}
    {{- end }}
  {{- end }}
  {{- fail (printf "these values are for Fairwinds' or cowboysysop's chart. Change these keys:\n  %s" ($lines | uniq | sortAlpha | join "\n  ")) }}
{{- end }}
