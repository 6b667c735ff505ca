# docs/install.md explains the choices. Names follow the Kubernetes VPA's own chart wherever it has the same setting.

nameOverride: ""
fullnameOverride: ""
commonLabels: {}

image:
  # `make image` builds it. Push it to your registry, and name it here.
  repository: snug
  # The chart's appVersion if empty.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

## What snug does

# Act in this namespace only, with no right to anything in another. All namespaces if empty.
vpaObjectNamespace: ""
# Or act everywhere but in these.
ignoredVpaObjectNamespaces: []
# Decide, log and count, but write nothing and install no webhook.
dryRun: false
# false: never resize a running pod.
inPlace: true
# classic, steady, adaptive or lean. If empty: adaptive, except for VPAs that came with another recommender's history.
algorithm: ""
# The limit rule: Keep, Fit, Proportional, or one for each resource, as in "cpu=Keep,memory=Fit". CPU may also have
# Remove. If empty: Keep, but Proportional for classic and for another recommender's targets.
limits: ""
# History that a container needs before anything falls. 24h if empty.
minHistory: ""
# History that it needs before Fit lowers a limit, or a raised limit falls back. 7d if empty.
minLimitHistory: ""
# How long the other pods wait after a workload's first resize. 30s if empty.
canaryWait: ""
# metrics-api, kubelet (for clusters without metrics-server) or external.
usageSource: metrics-api
# Beside the Kubernetes VPA: its admission controller's Lease as NAME or NAMESPACE/NAME, if flags rename or move it.
upstreamLeases: []

# SizingPolicies, each as its name and its spec. See docs/fleet.md. For example:
#   shops:
#     namespaceSelector: {matchLabels: {team: shop}}
#     createVPAs: {updateMode: "Off"}
sizingPolicies: {}

# Kinds other than Kubernetes' own that a VPA may name, or that stand between it and its pods.
customOwners:
  - apiGroup: argoproj.io
    resources: [rollouts]

rbac:
  create: true
  extraRules: []
  # Groups that may list the Leases of snug's namespace, where `snug explain` and `snug report` find its settings.
  settingsReaders: []

## The pods

# true: one Deployment and ServiceAccount per role. Each setting of this section may then be repeated under a role.
# If unset, it is true when one is.
splitRoles:

replicas: 2
revisionHistoryLimit: 10
updateStrategy: {}
# Enough for 10,000 pods, with a limit that is enough for 90,000. See docs/scale.md.
resources:
  requests:
    cpu: 50m
    memory: 64Mi
  limits:
    memory: 512Mi
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
# If empty, replicas prefer different nodes.
affinity: {}
topologySpreadConstraints: []
priorityClassName: ""
hostNetwork: false
annotations: {}
podLabels: {}
podAnnotations: {}
podSecurityContext:
  # The image's user is 65534. OpenShift refuses a pod that names one, and gives it one of the namespace's.
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
containerSecurityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
serviceAccount:
  create: true
  # That of the Deployment if empty.
  name: ""
  labels: {}
  annotations: {}
podDisruptionBudget:
  # Rendered only above one replica, so that it never blocks a drain.
  enabled: true
  minAvailable: 1
  # Replaces minAvailable if set.
  maxUnavailable: ""
leaderElection:
  enabled: true
  # The release's namespace and the Deployment's name if empty.
  resourceNamespace: ""
  resourceName: ""
  leaseDuration: 15s
  renewDeadline: 10s
  retryPeriod: 2s

# These four may always be repeated under a role, and add up. A flag that all roles must agree on, such as
# --oom-bump-up-ratio, reaches all of them from wherever it is given.
extraArgs: []
extraEnv: []
volumes: []
volumeMounts: []

## The roles

recommender:
  enabled: true

updater:
  enabled: true

admissionController:
  enabled: true
  service:
    # <fullname>-webhook if empty.
    name: ""
    annotations: {}
    # The first one is the webhook's; its targetPort is where snug listens.
    ports:
      - name: https
        port: 443
        targetPort: 8000
        protocol: TCP
  mutatingWebhookConfiguration:
    failurePolicy: Ignore
    # The reviews of a burst wait for each other, and 2,000 take about two seconds of a core.
    timeoutSeconds: 10
    # Added to the selectors for snug's scope and for its own pods. They apply to VPAs too, and evictions wait
    # until some VPA matches them.
    namespaceSelector: {}
    objectSelector: {}
    # On AKS, {admissions.enforcer/disabled: "true"} lets the webhook size the pods of kube-system too.
    annotations: {}
  # true: snug creates the webhook configuration itself, and `helm uninstall` leaves it behind. It then takes no
  # selectors or annotations.
  registerWebhook: false

  # Certificates come from cert-manager if that is enabled, else from `tls` if it has any, else from snug itself.
  certManager:
    enabled: false
    issuerRef: {}
    createSelfSignedIssuer:
      enabled: false
    duration: 168h
    renewBefore: 24h
  certGen:
    # false: use the existing Secret `tls.secretName`, with the keys ca.crt, tls.crt and tls.key.
    enabled: true
  tls:
    # <fullname>-tls if empty.
    secretName: ""
    # true: put these three PEM texts in that Secret.
    create: false
    caCert: ""
    cert: ""
    key: ""

## Network and monitoring

metrics:
  # Serves /metrics, /healthz and /readyz.
  port: 8942

networkPolicy:
  enabled: false
  # Who may reach the webhook (the API server) and the metrics, as NetworkPolicy peers. Anyone if empty.
  webhookFrom: []
  metricsFrom: []
  # NetworkPolicy egress rules. snug needs the API server, and Prometheus or the kubelets if it reads those.
  # Egress is not limited if empty.
  egress: []

# Under load, the API server queues snug's Lease renewals with every other workload's requests, and a leader that
# cannot renew stops. This FlowSchema gives them the queue of Kubernetes' own leaders.
flowSchema:
  enabled: false
  priorityLevel: leader-election
  matchingPrecedence: 250

# The name of a kube-prometheus-stack release. It turns on the three below, with the label that its Prometheus selects.
prometheusStackRelease: ""

serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s

prometheusRule:
  enabled: false
  labels: {}

grafanaDashboard:
  # A ConfigMap for Grafana's dashboard sidecar.
  enabled: false
  labels:
    grafana_dashboard: "1"
  annotations: {}

# Objects to install with the release, each a map or a string, and each a template.
extraObjects: []
