taken: '2026-12-29T17:38:17Z'
usage: {cpu: 60m, memory: 200Mi}
objects:
- apiVersion: v1
  kind: Pod
  metadata:
    name: burstable-in-place-5679cd6c96-5r6gp
    labels: {app: burstable-in-place, pod-template-hash: 5679cd6c96}
    annotations: {snug.vpa/state: '{"followed":["app"],"intended":{"app":{"limits":{"cpu":"242m","memory":"500Mi"},"requests":{"cpu":"73m","memory":"250Mi"}}},"original":{"app":{"limits":{"cpu":"2","memory":"4Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"resize":{"changed":"2026-12-29T17:37:50Z","from":{"app":{"limits":{"cpu":"242m","memory":"500Mi"},"requests":{"cpu":"121m","memory":"250Mi"}}},"good":{"app":{"limits":{"cpu":"242m","memory":"4Gi"},"requests":{"cpu":"121m","memory":"2Gi"}}},"phase":"applied","reason":"FollowingLoad","restartCounts":{"app":0},"sent":"2026-12-29T17:37:50Z","wasReady":true,"wasStable":true,"watchUntil":"2026-12-29T17:52:50Z"},"version":1}', vpaInPlaceUpdated: 'true'}
  spec:
    automountServiceAccountToken: false
    containers:
    - name: app
      image: simulated
      resources:
        limits: {cpu: 242m, memory: 500Mi}
        requests: {cpu: 73m, memory: 250Mi}
- apiVersion: v1
  kind: Pod
  metadata:
    name: burstable-in-place-5679cd6c96-5tzb7
    labels: {app: burstable-in-place, pod-template-hash: 5679cd6c96}
    annotations: {snug.vpa/state: '{"followed":["app"],"intended":{"app":{"limits":{"cpu":"242m","memory":"500Mi"},"requests":{"cpu":"73m","memory":"250Mi"}}},"original":{"app":{"limits":{"cpu":"2","memory":"4Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"resize":{"changed":"2026-12-29T17:37:50Z","from":{"app":{"limits":{"cpu":"2","memory":"4Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"good":{"app":{"limits":{"cpu":"2","memory":"4Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"phase":"applied","reason":"FollowingLoad","restartCounts":{"app":0},"sent":"2026-12-29T17:37:50Z","wasReady":true,"wasStable":true,"watchUntil":"2026-12-29T17:52:50Z"},"version":1}', vpaInPlaceUpdated: 'true'}
  spec:
    automountServiceAccountToken: false
    containers:
    - name: app
      image: simulated
      resources:
        limits: {cpu: 242m, memory: 500Mi}
        requests: {cpu: 73m, memory: 250Mi}
- apiVersion: v1
  kind: Pod
  metadata:
    name: burstable-in-place-5679cd6c96-b25k9
    labels: {app: burstable-in-place, pod-template-hash: 5679cd6c96}
    annotations: {snug.vpa/state: '{"followed":["app"],"intended":{"app":{"limits":{"cpu":"242m","memory":"500Mi"},"requests":{"cpu":"73m","memory":"250Mi"}}},"original":{"app":{"limits":{"cpu":"2","memory":"4Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"resize":{"changed":"2026-12-29T17:37:51Z","from":{"app":{"limits":{"cpu":"242m","memory":"4Gi"},"requests":{"cpu":"73m","memory":"2Gi"}}},"good":{"app":{"limits":{"cpu":"2","memory":"4Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"phase":"applied","reason":"OffTarget","restartCounts":{"app":0},"sent":"2026-12-29T17:37:50Z","wasReady":true,"wasStable":true,"watchUntil":"2026-12-29T17:52:51Z"},"version":1}', vpaInPlaceUpdated: 'true'}
  spec:
    automountServiceAccountToken: false
    containers:
    - name: app
      image: simulated
      resources:
        limits: {cpu: 242m, memory: 500Mi}
        requests: {cpu: 73m, memory: 250Mi}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: burstable-in-place-5679cd6c96
    labels: {app: burstable-in-place, pod-template-hash: 5679cd6c96}
    annotations: {deployment.kubernetes.io/desired-replicas: '3', deployment.kubernetes.io/max-replicas: '4', deployment.kubernetes.io/revision: '1'}
  spec:
    replicas: 3
    selector:
      matchLabels: {app: burstable-in-place, pod-template-hash: 5679cd6c96}
    template:
      metadata:
        labels: {app: burstable-in-place, pod-template-hash: 5679cd6c96}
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
    name: burstable-in-place
    annotations: {deployment.kubernetes.io/revision: '1'}
  spec:
    replicas: 3
    selector:
      matchLabels: {app: burstable-in-place}
    template:
      metadata:
        labels: {app: burstable-in-place}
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
    annotations: {snug.vpa/history: '{"cpuMeans":[6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805,6805],"hour":499601,"hourCpuSamples":31.0,"hourCpuSum":1860.0,"hourMemoryPeak":209715200,"lastCpu":1798565895000,"lastMemory":1798565895000,"loadDeviation":2.9987006305781754,"loadLatest":59.99999971538782,"loadLevel":59.99999989986875,"loadSlots":2040.1799999922514,"memoryPeaks":[28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309,28309],"newestPod":1798565856000,"runtimeClass":"","startMemory":209715200,"startMemorySince":1798565867000,"version":1}'}
    name: burstable-in-place-app
  spec: {containerName: app, vpaObjectName: burstable-in-place}
  status:
    cpuHistogram:
      bucketWeights: {'5': 146, '8': 10000}
      referenceTimestamp: '2026-12-29T17:36:36Z'
      totalWeight: 209.2181942015971
    firstSampleStart: '2026-12-22T15:36:36Z'
    lastSampleStart: '2026-12-29T17:38:15Z'
    lastUpdateTime: '2026-12-29T17:38:15Z'
    memoryHistogram:
      bucketWeights: {'14': 10000}
      referenceTimestamp: '2026-12-29T17:36:36Z'
      totalWeight: 13.439664381794092
    totalSamplesCount: 10230
    version: v3
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscaler
  metadata:
    annotations: {snug.vpa/following: '{"cpu":{"app":"73m"},"expires":"2026-12-29T18:52:47Z","version":1}', snug.vpa/state: '{"changes":[{"at":"2026-12-29T17:37:47Z","from":{"app":{"limits":{"cpu":"2","memory":"4Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"pod":"burstable-in-place-5679cd6c96-5r6gp","reason":"OffTarget","to":{"app":{"limits":{"cpu":"242m","memory":"500Mi"},"requests":{"cpu":"121m","memory":"250Mi"}}}},{"at":"2026-12-29T17:37:50Z","from":{"app":{"limits":{"cpu":"242m","memory":"500Mi"},"requests":{"cpu":"121m","memory":"250Mi"}}},"pod":"burstable-in-place-5679cd6c96-5r6gp","reason":"FollowingLoad","to":{"app":{"limits":{"cpu":"242m","memory":"500Mi"},"requests":{"cpu":"73m","memory":"250Mi"}}}},{"at":"2026-12-29T17:37:50Z","from":{"app":{"limits":{"cpu":"2","memory":"4Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"pod":"burstable-in-place-5679cd6c96-5tzb7","reason":"FollowingLoad","to":{"app":{"limits":{"cpu":"242m","memory":"500Mi"},"requests":{"cpu":"73m","memory":"250Mi"}}}},{"at":"2026-12-29T17:37:50Z","from":{"app":{"limits":{"cpu":"2","memory":"4Gi"},"requests":{"cpu":"1","memory":"2Gi"}}},"pod":"burstable-in-place-5679cd6c96-b25k9","reason":"FollowingLoad","to":{"app":{"limits":{"cpu":"242m","memory":"4Gi"},"requests":{"cpu":"73m","memory":"2Gi"}}}}],"template":"38102298/5679cd6c96","verdicts":{"app":{"cpu":"free","memory":"free"}},"version":1}'}
    name: burstable-in-place
  spec:
    targetRef: {apiVersion: apps/v1, kind: Deployment, name: burstable-in-place}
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
        upperBound: {cpu: 198m, memory: '358114365'}
