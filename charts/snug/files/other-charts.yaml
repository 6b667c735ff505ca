# What to write in place of each key of Fairwinds' and cowboysysop's charts. ROLE stands for each of the three roles.
ROLE.replicaCount: write ROLE.replicas
ROLE.pdb: write ROLE.podDisruptionBudget, with `enabled` for `create`
ROLE.securityContext: write ROLE.containerSecurityContext
ROLE.deploymentAnnotations: write ROLE.annotations
ROLE.extraEnvVars: write ROLE.extraEnv
ROLE.extraEnvVarsCM: list each variable in ROLE.extraEnv
ROLE.extraEnvVarsSecret: list each variable in ROLE.extraEnv
ROLE.extraVolumes: write ROLE.volumes
ROLE.extraVolumeMounts: write ROLE.volumeMounts
ROLE.useHostNetwork: write ROLE.hostNetwork
ROLE.image: remove it, and name snug's image in image.repository
ROLE.metrics: write serviceMonitor.enabled and metrics.port
ROLE.podMonitor: write serviceMonitor.enabled
ROLE.containerPorts: write metrics.port, and the targetPort in admissionController.service.ports
ROLE.livenessProbe: remove it; the probes are fixed
ROLE.readinessProbe: remove it; the probes are fixed
ROLE.startupProbe: remove it; the probes are fixed
ROLE.enableServiceLinks: remove it; they are off
ROLE.hostAliases: remove it; this chart has no such setting
ROLE.runtimeClassName: remove it; this chart has no such setting
admissionController.generateCertificate: write admissionController.certGen.enabled
admissionController.cleanupOnDelete: remove it; Helm deletes the webhook with the release
admissionController.httpPort: write the targetPort in admissionController.service.ports
admissionController.secretName: write admissionController.tls.secretName
admissionController.tls.existingSecret: write admissionController.tls.secretName, and certGen.enabled=false
admissionController.service.type: remove all of `service` but its annotations
serviceAccount.automountServiceAccountToken: remove it; the token is always mounted
commonAnnotations: write annotations
extraDeploy: write extraObjects
namespaceOverride: give Helm --namespace
kubeVersion: remove it
tests: remove it; this chart has no test pod
crds.image: remove all of `crds`; Helm installs the CRDs itself
metrics-server: install metrics-server by itself, or write usageSource=kubelet
