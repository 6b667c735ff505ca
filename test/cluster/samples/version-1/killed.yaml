taken: '2026-12-29T17:38:17Z'
usage: {cpu: 100m, memory: 200Mi}
objects:
- apiVersion: v1
  kind: Pod
  metadata:
    name: killed-7cc4bf6767-wsdkn
    labels: {app: killed, pod-template-hash: 7cc4bf6767}
    annotations: {snug.vpa/state: '{"floors":{"app":{"reason":"OOMKilled","size":{"limits":{"memory":"4Gi"},"requests":{"memory":"2Gi"}},"until":"2026-12-30T17:38:00Z"}},"intended":{"app":{"limits":{"cpu":"242m","memory":"4Gi"},"requests":{"cpu":"121m","memory":"2Gi"}}},"original":{"app":{"limits":{"cpu":"2","memory":"4Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"raises":{"app":{"firstLimit":"500Mi","kills":1,"lastHit":"500Mi","lastKill":"2026-12-29T17:38:00Z","since":"2026-12-29T17:38:00Z","whileDown":true}},"resize":{"changed":"2026-12-29T17:38:00Z","from":{"app":{"limits":{"cpu":"242m","memory":"500Mi"},"requests":{"cpu":"121m","memory":"250Mi"}}},"phase":"applied","reason":"OOMKilled","sent":"2026-12-29T17:38:00Z"},"version":1}', vpaInPlaceUpdated: 'true', vpaObservedContainers: app, vpaUpdates: 'Pod resources updated by killed: container 0: cpu request, memory request, cpu limit, memory limit'}
  spec:
    automountServiceAccountToken: false
    containers:
    - name: app
      image: simulated
      resources:
        limits: {cpu: 242m, memory: 4Gi}
        requests: {cpu: 121m, memory: 2Gi}
- apiVersion: v1
  kind: Pod
  metadata:
    name: killed-7cc4bf6767-zbrnw
    labels: {app: killed, pod-template-hash: 7cc4bf6767}
    annotations: {snug.vpa/state: '{"intended":{"app":{"limits":{"cpu":"242m","memory":"1200Mi"},"requests":{"cpu":"121m","memory":"600Mi"}}},"original":{"app":{"limits":{"cpu":"2","memory":"4Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"version":1}', vpaObservedContainers: app, vpaUpdates: 'Pod resources updated by killed: container 0: cpu request, memory request, cpu limit, memory limit'}
  spec:
    automountServiceAccountToken: false
    containers:
    - name: app
      image: simulated
      resources:
        limits: {cpu: 242m, memory: 1200Mi}
        requests: {cpu: 121m, memory: 600Mi}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: killed-7cc4bf6767
    labels: {app: killed, pod-template-hash: 7cc4bf6767}
    annotations: {deployment.kubernetes.io/desired-replicas: '2', deployment.kubernetes.io/max-replicas: '3', deployment.kubernetes.io/revision: '1'}
  spec:
    replicas: 2
    selector:
      matchLabels: {app: killed, pod-template-hash: 7cc4bf6767}
    template:
      metadata:
        labels: {app: killed, pod-template-hash: 7cc4bf6767}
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
    name: killed
    annotations: {deployment.kubernetes.io/revision: '1'}
  spec:
    replicas: 2
    selector:
      matchLabels: {app: killed}
    template:
      metadata:
        labels: {app: killed}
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
    annotations: {snug.vpa/history: '{"afterKill":629145600,"cpuMeans":[6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805],"hour":499601,"hourCpuSamples":17.0,"hourCpuSum":1700.0,"hourMemoryPeak":209715200,"killCapLimit":2097152000,"killCapRequest":1048576000,"killCapUntil":1798652280000,"killHoursLeft":192,"killedAt":524288000,"lastCpu":1798565894000,"lastKill":1798565880000,"lastMemory":1798565894000,"lastRun":1798565881000,"loadDeviation":4.998195255033585,"loadLatest":100.00000004594143,"loadLevel":100.00000001302107,"loadSlots":600.1499999985099,"memoryPeaks":[28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309],"newestPod":1798565881000,"requestAtKill":262144000,"runtimeClass":"","startMemory":524288000,"startMemorySince":1798565869000,"version":1}'}
    name: killed-app
  spec: {containerName: app, vpaObjectName: killed}
  status:
    cpuHistogram:
      bucketWeights: {'8': 10000}
      referenceTimestamp: '2026-12-29T17:36:45Z'
      totalWeight: 160.32705252310905
    firstSampleStart: '2026-12-27T15:36:45Z'
    lastSampleStart: '2026-12-29T17:38:14Z'
    lastUpdateTime: '2026-12-29T17:38:15Z'
    memoryHistogram:
      bucketWeights: {'14': 10000, '21': 1527}
      referenceTimestamp: '2026-12-29T17:36:45Z'
      totalWeight: 15.110224977278545
    totalSamplesCount: 3016
    version: v3
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscaler
  metadata:
    annotations: {snug.vpa/state: '{"changes":[{"at":"2026-12-29T17:37:49Z","eviction":true,"from":{"app":{"limits":{"cpu":"2","memory":"4Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"pod":"killed-7cc4bf6767-2bbfb","reason":"OutsideBounds","to":{"app":{"limits":{"cpu":"242m","memory":"500Mi"},"requests":{"cpu":"121m","memory":"250Mi"}}}},{"at":"2026-12-29T17:37:50Z","eviction":true,"from":{"app":{"limits":{"cpu":"2","memory":"4Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"pod":"killed-7cc4bf6767-9g4fl","reason":"OutsideBounds","to":{"app":{"limits":{"cpu":"242m","memory":"500Mi"},"requests":{"cpu":"121m","memory":"250Mi"}}}},{"at":"2026-12-29T17:38:00Z","from":{"app":{"limits":{"cpu":"242m","memory":"500Mi"},"requests":{"cpu":"121m","memory":"250Mi"}}},"pod":"killed-7cc4bf6767-wsdkn","reason":"OOMKilled","to":{"app":{"limits":{"cpu":"242m","memory":"4Gi"},"requests":{"cpu":"121m","memory":"2Gi"}}}},{"at":"2026-12-29T17:38:01Z","eviction":true,"from":{"app":{"limits":{"cpu":"242m","memory":"500Mi"},"requests":{"cpu":"121m","memory":"250Mi"}}},"pod":"killed-7cc4bf6767-2xrsq","reason":"OutsideBounds","to":{"app":{"limits":{"cpu":"242m","memory":"1200Mi"},"requests":{"cpu":"121m","memory":"600Mi"}}}}],"template":"6beffbd4/7cc4bf6767","version":1}'}
    name: killed
  spec:
    targetRef: {apiVersion: apps/v1, kind: Deployment, name: killed}
    updatePolicy: {updateMode: Recreate}
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T17:37:47Z', status: 'True', type: RecommendationProvided}
    - {lastTransitionTime: '2026-12-29T17:38:00Z', message: 'A recent raise, or harm after a decrease, holds the size for a day. (killed-7cc4bf6767-wsdkn: at least app: cpu -/-, memory 2Gi/4Gi)', reason: Floor, status: 'True', type: UpdateFloor}
    observedGeneration: 1
    recommendation:
      containerRecommendations:
      - containerName: app
        lowerBound: {cpu: 121m, memory: 600Mi}
        target: {cpu: 121m, memory: 600Mi}
        uncappedTarget: {cpu: 121m, memory: 600Mi}
        upperBound: {cpu: 239m, memory: 600Mi}
