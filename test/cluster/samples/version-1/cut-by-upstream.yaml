taken: '2026-12-29T17:38:17Z'
usage: {cpu: 100m, memory: 200Mi}
objects:
- apiVersion: v1
  kind: Pod
  metadata:
    name: cut-by-upstream-65988558cb-d72zk
    labels: {app: cut-by-upstream, pod-template-hash: 65988558cb}
    annotations: {snug.vpa/state: '{"intended":{"app":{"limits":{"cpu":"242m","memory":"500Mi"},"requests":{"cpu":"121m","memory":"250Mi"}}},"original":{"app":{"limits":{"cpu":"800m","memory":"1200Mi"},"requests":{"cpu":"400m","memory":"600Mi"}}},"resize":{"changed":"2026-12-29T17:37:48Z","from":{"app":{"limits":{"cpu":"800m","memory":"1200Mi"},"requests":{"cpu":"400m","memory":"600Mi"}}},"good":{"app":{"limits":{"cpu":"800m","memory":"1200Mi"},"requests":{"cpu":"400m","memory":"600Mi"}}},"phase":"applied","reason":"OffTarget","restartCounts":{"app":0},"sent":"2026-12-29T17:37:47Z","wasReady":true,"wasStable":true,"watchUntil":"2026-12-29T17:52:48Z"},"version":1}', vpaInPlaceUpdated: 'true', vpaObservedContainers: app, vpaUpdates: 'Pod resources updated by cut-by-upstream: container 0: cpu request, memory request, cpu limit, memory limit'}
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
    name: cut-by-upstream-65988558cb-z7tgk
    labels: {app: cut-by-upstream, pod-template-hash: 65988558cb}
    annotations: {snug.vpa/state: '{"intended":{"app":{"limits":{"cpu":"242m","memory":"500Mi"},"requests":{"cpu":"121m","memory":"250Mi"}}},"original":{"app":{"limits":{"cpu":"800m","memory":"1200Mi"},"requests":{"cpu":"400m","memory":"600Mi"}}},"resize":{"changed":"2026-12-29T17:37:51Z","from":{"app":{"limits":{"cpu":"800m","memory":"1200Mi"},"requests":{"cpu":"400m","memory":"600Mi"}}},"good":{"app":{"limits":{"cpu":"800m","memory":"1200Mi"},"requests":{"cpu":"400m","memory":"600Mi"}}},"phase":"applied","reason":"OffTarget","restartCounts":{"app":0},"sent":"2026-12-29T17:37:51Z","wasReady":true,"wasStable":true,"watchUntil":"2026-12-29T17:52:51Z"},"version":1}', vpaInPlaceUpdated: 'true', vpaObservedContainers: app, vpaUpdates: 'Pod resources updated by cut-by-upstream: container 0: cpu request, memory request, cpu limit, memory limit'}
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
    name: cut-by-upstream-65988558cb
    labels: {app: cut-by-upstream, pod-template-hash: 65988558cb}
    annotations: {deployment.kubernetes.io/desired-replicas: '2', deployment.kubernetes.io/max-replicas: '3', deployment.kubernetes.io/revision: '1'}
  spec:
    replicas: 2
    selector:
      matchLabels: {app: cut-by-upstream, pod-template-hash: 65988558cb}
    template:
      metadata:
        labels: {app: cut-by-upstream, pod-template-hash: 65988558cb}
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
    name: cut-by-upstream
    annotations: {deployment.kubernetes.io/revision: '1'}
  spec:
    replicas: 2
    selector:
      matchLabels: {app: cut-by-upstream}
    template:
      metadata:
        labels: {app: cut-by-upstream}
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
    annotations: {snug.vpa/history: '{"cpuMeans":[6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805],"hour":499601,"hourCpuSamples":21.0,"hourCpuSum":2100.0,"hourMemoryPeak":209715200,"lastCpu":1798565895000,"lastMemory":1798565895000,"loadDeviation":4.997834384307238,"loadLatest":100.00000073999166,"loadLevel":100.00000026034125,"loadSlots":600.1799999922514,"memoryPeaks":[28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309],"newestPod":1798565863000,"runtimeClass":"","startMemory":209715200,"startMemorySince":1798565867000,"version":1}'}
    name: cut-by-upstream-app
  spec: {containerName: app, vpaObjectName: cut-by-upstream}
  status:
    cpuHistogram:
      bucketWeights: {'8': 10000}
      referenceTimestamp: '2026-12-29T17:36:43Z'
      totalWeight: 160.72731735606794
    firstSampleStart: '2026-12-27T15:36:43Z'
    lastSampleStart: '2026-12-29T17:38:15Z'
    lastUpdateTime: '2026-12-29T17:38:15Z'
    memoryHistogram:
      bucketWeights: {'14': 10000}
      referenceTimestamp: '2026-12-29T17:36:43Z'
      totalWeight: 9.106886675895273
    totalSamplesCount: 3020
    version: v3
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscaler
  metadata:
    annotations: {snug.vpa/following: '{"cpu":{"app":"121m"},"expires":"2026-12-29T18:52:47Z","version":1}', snug.vpa/state: '{"changes":[{"at":"2026-12-29T17:37:47Z","from":{"app":{"limits":{"cpu":"800m","memory":"1200Mi"},"requests":{"cpu":"400m","memory":"600Mi"}}},"pod":"cut-by-upstream-65988558cb-d72zk","reason":"OffTarget","to":{"app":{"limits":{"cpu":"242m","memory":"500Mi"},"requests":{"cpu":"121m","memory":"250Mi"}}}},{"at":"2026-12-29T17:37:51Z","from":{"app":{"limits":{"cpu":"800m","memory":"1200Mi"},"requests":{"cpu":"400m","memory":"600Mi"}}},"pod":"cut-by-upstream-65988558cb-z7tgk","reason":"OffTarget","to":{"app":{"limits":{"cpu":"242m","memory":"500Mi"},"requests":{"cpu":"121m","memory":"250Mi"}}}}],"template":"f3e91582/65988558cb","verdicts":{"app":{"cpu":"free","memory":"free"}},"version":1}'}
    name: cut-by-upstream
  spec:
    targetRef: {apiVersion: apps/v1, kind: Deployment, name: cut-by-upstream}
    updatePolicy: {updateMode: InPlaceOrRecreate}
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
        upperBound: {cpu: 239m, memory: '432047654'}
