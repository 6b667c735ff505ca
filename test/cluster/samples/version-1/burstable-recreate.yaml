taken: '2026-12-29T17:38:17Z'
usage: {cpu: 100m, memory: 200Mi}
objects:
- apiVersion: v1
  kind: Pod
  metadata:
    name: burstable-recreate-7f9cf966c6-2nfgj
    labels: {app: burstable-recreate, pod-template-hash: 7f9cf966c6}
    annotations: {snug.vpa/state: '{"intended":{"app":{"limits":{"cpu":"242m","memory":"500Mi"},"requests":{"cpu":"121m","memory":"250Mi"}}},"original":{"app":{"limits":{"cpu":"2","memory":"4Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"version":1}', vpaObservedContainers: app, vpaUpdates: 'Pod resources updated by burstable-recreate: container 0: cpu request, memory request, cpu limit, memory limit'}
  spec:
    automountServiceAccountToken: false
    containers:
    - name: app
      image: simulated
      resources:
        limits: {cpu: 242m, memory: 500Mi}
        requests: {cpu: 121m, memory: 250Mi}
- apiVersion: v1
  kind: Pod
  metadata:
    name: burstable-recreate-7f9cf966c6-cz5rq
    labels: {app: burstable-recreate, pod-template-hash: 7f9cf966c6}
    annotations: {snug.vpa/state: '{"intended":{"app":{"limits":{"cpu":"242m","memory":"500Mi"},"requests":{"cpu":"121m","memory":"250Mi"}}},"original":{"app":{"limits":{"cpu":"2","memory":"4Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"version":1}', vpaObservedContainers: app, vpaUpdates: 'Pod resources updated by burstable-recreate: container 0: cpu request, memory request, cpu limit, memory limit'}
  spec:
    automountServiceAccountToken: false
    containers:
    - name: app
      image: simulated
      resources:
        limits: {cpu: 242m, memory: 500Mi}
        requests: {cpu: 121m, memory: 250Mi}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: burstable-recreate-7f9cf966c6
    labels: {app: burstable-recreate, pod-template-hash: 7f9cf966c6}
    annotations: {deployment.kubernetes.io/desired-replicas: '2', deployment.kubernetes.io/max-replicas: '3', deployment.kubernetes.io/revision: '1'}
  spec:
    replicas: 2
    selector:
      matchLabels: {app: burstable-recreate, pod-template-hash: 7f9cf966c6}
    template:
      metadata:
        labels: {app: burstable-recreate, pod-template-hash: 7f9cf966c6}
      spec:
        automountServiceAccountToken: false
        containers:
        - name: app
          image: simulated
          resources:
            limits: {cpu: '2', memory: 4Gi}
            requests: {cpu: '1', memory: 2Gi}
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: burstable-recreate
    annotations: {deployment.kubernetes.io/revision: '1'}
  spec:
    replicas: 2
    selector:
      matchLabels: {app: burstable-recreate}
    template:
      metadata:
        labels: {app: burstable-recreate}
      spec:
        automountServiceAccountToken: false
        containers:
        - name: app
          image: simulated
          resources:
            limits: {cpu: '2', memory: 4Gi}
            requests: {cpu: '1', memory: 2Gi}
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscalerCheckpoint
  metadata:
    annotations: {snug.vpa/history: '{"cpuMeans":[6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805],"hour":499601,"hourCpuSamples":19.0,"hourCpuSum":1900.0,"hourMemoryPeak":209715200,"lastCpu":1798565895000,"lastMemory":1798565895000,"lastRun":1798565869000,"loadDeviation":4.998034864841436,"loadLatest":100.00000035967938,"loadLevel":100.00000012208534,"loadSlots":600.1633333265781,"memoryPeaks":[28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309],"newestPod":1798565869000,"runtimeClass":"","startMemory":209715200,"startMemorySince":1798565867000,"version":1}'}
    name: burstable-recreate-app
  spec: {containerName: app, vpaObjectName: burstable-recreate}
  status:
    cpuHistogram:
      bucketWeights: {'8': 10000}
      referenceTimestamp: '2026-12-29T17:36:39Z'
      totalWeight: 160.52726039998507
    firstSampleStart: '2026-12-27T15:36:39Z'
    lastSampleStart: '2026-12-29T17:38:15Z'
    lastUpdateTime: '2026-12-29T17:38:15Z'
    memoryHistogram:
      bucketWeights: {'14': 10000}
      referenceTimestamp: '2026-12-29T17:36:39Z'
      totalWeight: 13.109470760673009
    totalSamplesCount: 3018
    version: v3
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscaler
  metadata:
    annotations: {snug.vpa/state: '{"changes":[{"at":"2026-12-29T17:37:47Z","eviction":true,"from":{"app":{"limits":{"cpu":"2","memory":"4Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"pod":"burstable-recreate-7f9cf966c6-shttf","reason":"OutsideBounds","to":{"app":{"limits":{"cpu":"242m","memory":"500Mi"},"requests":{"cpu":"121m","memory":"250Mi"}}}},{"at":"2026-12-29T17:37:49Z","eviction":true,"from":{"app":{"limits":{"cpu":"2","memory":"4Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"pod":"burstable-recreate-7f9cf966c6-slrwn","reason":"OutsideBounds","to":{"app":{"limits":{"cpu":"242m","memory":"500Mi"},"requests":{"cpu":"121m","memory":"250Mi"}}}}],"template":"0688acbf/7f9cf966c6","version":1}'}
    name: burstable-recreate
  spec:
    targetRef: {apiVersion: apps/v1, kind: Deployment, name: burstable-recreate}
    updatePolicy: {updateMode: Recreate}
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T17:37:47Z', status: 'True', type: RecommendationProvided}
    observedGeneration: 1
    recommendation:
      containerRecommendations:
      - containerName: app
        lowerBound: {cpu: 121m, memory: 250Mi}
        target: {cpu: 121m, memory: 250Mi}
        uncappedTarget: {cpu: 121m, memory: 250Mi}
        upperBound: {cpu: 239m, memory: 495Mi}
