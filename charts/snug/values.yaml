nameOverride: ""
fullnameOverride: ""

# Kinds other than Kubernetes' own that a VerticalPodAutoscaler may name, or that stand between it and its pods.
customOwners:
  - apiGroup: argoproj.io
    resources: [rollouts]

rbac:
  create: true
  extraRules: []
