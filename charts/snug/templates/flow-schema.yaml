{{- if and .Values.flowSchema.enabled (not .Values.dryRun) }}
apiVersion: flowcontrol.apiserver.k8s.io/{{ ternary "v1" "v1beta3" (semverCompare ">=1.29.0-0" .Capabilities.KubeVersion.Version) }}
kind: FlowSchema
{{ include "snug.metadata" (list . (print (include "snug.fullname" .) "-leases") (dict "clusterScoped" true)) }}
spec:
  priorityLevelConfiguration:
    name: {{ .Values.flowSchema.priorityLevel | quote }}
  matchingPrecedence: {{ .Values.flowSchema.matchingPrecedence | int }}
  distinguisherMethod: {type: ByUser}
  rules:
    {{- range $c := include "snug.components" . | fromJsonArray }}
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: {{ quote $c.serviceAccountName }}, namespace: {{ quote $.Release.Namespace }}}
      resourceRules:
        {{- /* A watch would take a seat that Kubernetes' own leaders need. */}}
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [get, create, update, patch]
          namespaces: {{ list $.Release.Namespace $c.leaseNamespace | uniq | toJson }}
    {{- end }}
{{- end }}
