{{- range $c := include "snug.components" . | fromJsonArray }}
{{- $selector := include "snug.componentLabels" (list $ $c) | fromYaml }}
{{- $admits := has "admission" $c.roles }}
{{- $volumes := $c.volumes | default list }}
{{- $mounts := $c.volumeMounts | default list }}
{{- if and $admits (ne (include "snug.certificates" $) "snug") (not (include "snug.mountsOwnCertificates" $)) }}
{{- $volumes = append $volumes (dict "name" "tls-certs" "secret" (dict "secretName" (include "snug.tlsSecret" $))) }}
{{- $mounts = append $mounts (dict "name" "tls-certs" "mountPath" "/etc/tls-certs" "readOnly" true) }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "snug.metadata" (list $ $c.name (dict "labels" $selector "annotations" $c.annotations)) }}
spec:
  replicas: {{ $c.replicas | int }}
  revisionHistoryLimit: {{ $c.revisionHistoryLimit | int }}
  {{- with $c.updateStrategy }}
  strategy: {{- toYaml . | nindent 4 }}
  {{- end }}
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge dict $selector $c.podLabels $.Values.commonLabels | toYaml | nindent 8 }}
      {{- with $c.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $c.serviceAccountName | quote }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: 35
      {{- if $c.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- range $field, $value := dict
            "imagePullSecrets" $.Values.imagePullSecrets
            "securityContext" $c.podSecurityContext
            "priorityClassName" $c.priorityClassName
            "nodeSelector" $c.nodeSelector
            "tolerations" $c.tolerations
            "topologySpreadConstraints" $c.topologySpreadConstraints
            "affinity" $c.affinity
            "volumes" $volumes }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if not $c.affinity }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- toYaml $selector | nindent 20 }}
      {{- end }}
      containers:
        - name: snug
          image: "{{ $c.image.repository }}:{{ $c.image.tag | default $.Chart.AppVersion }}{{ with $c.image.digest }}@{{ . }}{{ end }}"
          imagePullPolicy: {{ $c.image.pullPolicy }}
          args: {{- include "snug.args" (list $ $c) | trim | nindent 12 }}
          env:
            - name: NAMESPACE
              valueFrom:
                fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}
            - name: POD_NAME
              valueFrom:
                fieldRef: {apiVersion: v1, fieldPath: metadata.name}
            {{- with $c.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: {{ $.Values.metrics.port | int }}, protocol: TCP}
            {{- if $admits }}
            - {name: webhook, containerPort: {{ (first $.Values.admissionController.service.ports).targetPort | int }}, protocol: TCP}
            {{- end }}
          {{- if and $admits (semverCompare ">=1.30.0-0" $.Capabilities.KubeVersion.Version) }}
          {{- /* The webhook goes on answering until its Service has stopped sending reviews here. */}}
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          {{- end }}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          {{- range $field, $value := dict
                "resources" $c.resources
                "securityContext" $c.containerSecurityContext
                "volumeMounts" $mounts }}
          {{- if $value }}
          {{- dict $field $value | toYaml | nindent 10 }}
          {{- end }}
          {{- end }}

{{- if and $c.podDisruptionBudget.enabled (gt (int $c.replicas) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "snug.metadata" (list $ $c.name (dict "labels" $selector)) }}
spec:
  {{- if $c.podDisruptionBudget.maxUnavailable }}
  maxUnavailable: {{ $c.podDisruptionBudget.maxUnavailable }}
  {{- else }}
  minAvailable: {{ $c.podDisruptionBudget.minAvailable }}
  {{- end }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
{{- end }}
{{- end }}
