taken: '2026-12-29T17:38:17Z'
usage: {cpu: 100m, memory: 200Mi}
objects:
- apiVersion: v1
  kind: Pod
  metadata:
    name: guaranteed-in-place-5897c9d6df-9wbgx
    labels: {app: guaranteed-in-place, pod-template-hash: 5897c9d6df}
    annotations: {snug.vpa/state: '{"intended":{"app":{"limits":{"cpu":"126m","memory":"372230220"},"requests":{"cpu":"126m","memory":"372230220"}}},"original":{"app":{"limits":{"cpu":"1","memory":"2Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"resize":{"changed":"2026-12-29T17:37:47Z","from":{"app":{"limits":{"cpu":"1","memory":"2Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"good":{"app":{"limits":{"cpu":"1","memory":"2Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"phase":"applied","reason":"OffTarget","restartCounts":{"app":0},"sent":"2026-12-29T17:37:47Z","wasReady":true,"wasStable":true,"watchUntil":"2026-12-29T17:52:47Z"},"version":1}', vpaInPlaceUpdated: 'true'}
  spec:
    automountServiceAccountToken: false
    containers:
    - name: app
      image: simulated
      resources:
        limits: {cpu: 126m, memory: '372230220'}
        requests: {cpu: 126m, memory: '372230220'}
- apiVersion: v1
  kind: Pod
  metadata:
    name: guaranteed-in-place-5897c9d6df-plj5s
    labels: {app: guaranteed-in-place, pod-template-hash: 5897c9d6df}
    annotations: {snug.vpa/state: '{"intended":{"app":{"limits":{"cpu":"126m","memory":"372230220"},"requests":{"cpu":"126m","memory":"372230220"}}},"original":{"app":{"limits":{"cpu":"1","memory":"2Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"resize":{"changed":"2026-12-29T17:37:50Z","from":{"app":{"limits":{"cpu":"1","memory":"2Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"good":{"app":{"limits":{"cpu":"1","memory":"2Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"phase":"applied","reason":"OffTarget","restartCounts":{"app":0},"sent":"2026-12-29T17:37:50Z","wasReady":true,"wasStable":true,"watchUntil":"2026-12-29T17:52:50Z"},"version":1}', vpaInPlaceUpdated: 'true'}
  spec:
    automountServiceAccountToken: false
    containers:
    - name: app
      image: simulated
      resources:
        limits: {cpu: 126m, memory: '372230220'}
        requests: {cpu: 126m, memory: '372230220'}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: guaranteed-in-place-5897c9d6df
    labels: {app: guaranteed-in-place, pod-template-hash: 5897c9d6df}
    annotations: {deployment.kubernetes.io/desired-replicas: '2', deployment.kubernetes.io/max-replicas: '3', deployment.kubernetes.io/revision: '1'}
  spec:
    replicas: 2
    selector:
      matchLabels: {app: guaranteed-in-place, pod-template-hash: 5897c9d6df}
    template:
      metadata:
        labels: {app: guaranteed-in-place, pod-template-hash: 5897c9d6df}
      spec:
        automountServiceAccountToken: false
        containers:
        - name: app
          image: simulated
          resources:
            limits: {cpu: '1', memory: 2Gi}
            requests: {cpu: '1', memory: 2Gi}
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: guaranteed-in-place
    annotations: {deployment.kubernetes.io/revision: '1'}
  spec:
    replicas: 2
    selector:
      matchLabels: {app: guaranteed-in-place}
    template:
      metadata:
        labels: {app: guaranteed-in-place}
      spec:
        automountServiceAccountToken: false
        containers:
        - name: app
          image: simulated
          resources:
            limits: {cpu: '1', memory: 2Gi}
            requests: {cpu: '1', memory: 2Gi}
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscalerCheckpoint
  metadata:
    annotations: {snug.vpa/history: '{"hour":499601,"hourCpuSamples":20.0,"hourCpuSum":2000.0,"hourMemoryPeak":209715200,"lastCpu":1798565895000,"lastMemory":1798565895000,"loadDeviation":2.1523900457509626e-06,"loadLatest":100.00000430478009,"loadLevel":100.00000430478009,"loadSlots":0.17999999225139618,"newestPod":1798565858000,"runtimeClass":"","startMemory":209715200,"startMemorySince":1798565867000,"version":1}'}
    name: guaranteed-in-place-app
  spec: {containerName: app, vpaObjectName: guaranteed-in-place}
  status:
    cpuHistogram:
      bucketWeights: {'8': 10000}
      referenceTimestamp: '2026-12-30T00:00:00Z'
      totalWeight: 1.6640903902771327
    firstSampleStart: '2026-12-29T17:37:47Z'
    lastSampleStart: '2026-12-29T17:38:15Z'
    lastUpdateTime: '2026-12-29T17:38:15Z'
    memoryHistogram:
      bucketWeights: {'14': 10000}
      referenceTimestamp: '2026-12-31T00:00:00Z'
      totalWeight: 3.3280205797651696
    totalSamplesCount: 20
    version: v3
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscaler
  metadata:
    annotations: {snug.vpa/state: '{"changes":[{"at":"2026-12-29T17:37:47Z","from":{"app":{"limits":{"cpu":"1","memory":"2Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"pod":"guaranteed-in-place-5897c9d6df-9wbgx","reason":"OffTarget","to":{"app":{"limits":{"cpu":"126m","memory":"372230220"},"requests":{"cpu":"126m","memory":"372230220"}}}},{"at":"2026-12-29T17:37:50Z","from":{"app":{"limits":{"cpu":"1","memory":"2Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"pod":"guaranteed-in-place-5897c9d6df-plj5s","reason":"OffTarget","to":{"app":{"limits":{"cpu":"126m","memory":"372230220"},"requests":{"cpu":"126m","memory":"372230220"}}}}],"template":"879e71f4/5897c9d6df","verdicts":{"app":{"cpu":"free","memory":"free"}},"version":1}'}
    name: guaranteed-in-place
  spec:
    targetRef: {apiVersion: apps/v1, kind: Deployment, name: guaranteed-in-place}
    updatePolicy: {updateMode: InPlaceOrRecreate}
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T17:37:47Z', status: 'True', type: RecommendationProvided}
    observedGeneration: 1
    recommendation:
      containerRecommendations:
      - containerName: app
        lowerBound: {cpu: 25m, memory: 250Mi}
        target: {cpu: 126m, memory: '372230220'}
        uncappedTarget: {cpu: 126m, memory: '372230220'}
        upperBound: {cpu: 100G, memory: 97656250000Ki}
