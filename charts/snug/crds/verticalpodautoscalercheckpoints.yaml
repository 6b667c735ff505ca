apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: verticalpodautoscalercheckpoints.autoscaling.k8s.io
  annotations:
    api-approved.kubernetes.io: https://github.com/kubernetes/kubernetes/pull/63797
spec:
  group: autoscaling.k8s.io
  scope: Namespaced
  names:
    kind: VerticalPodAutoscalerCheckpoint
    listKind: VerticalPodAutoscalerCheckpointList
    plural: verticalpodautoscalercheckpoints
    singular: verticalpodautoscalercheckpoint
    shortNames:
      - vpacheckpoint
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: One container's usage history, which the recommender saves to outlive a restart.
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: Whose history this is.
              type: object
              properties:
                vpaObjectName:
                  description: The VerticalPodAutoscaler's name.
                  type: string
                containerName:
                  description: The container's name.
                  type: string
            status:
              description: The history.
              type: object
              properties:
                version:
                  description: The format of the histograms.
                  type: string
                totalSamplesCount:
                  description: How many samples they hold.
                  type: integer
                lastUpdateTime:
                  description: When this was saved.
                  type: string
                  format: date-time
                  nullable: true
                firstSampleStart:
                  description: The time of the oldest sample.
                  type: string
                  format: date-time
                  nullable: true
                lastSampleStart:
                  description: The time of the newest sample.
                  type: string
                  format: date-time
                  nullable: true
                cpuHistogram:
                  description: CPU usage, in cores.
                  type: object
                  properties:
                    referenceTimestamp:
                      description: The time at which a sample has its nominal weight.
                      type: string
                      format: date-time
                      nullable: true
                    bucketWeights:
                      description: Relative weight by bucket index.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    totalWeight:
                      description: What the weights add up to at the reference time.
                      type: number
                memoryHistogram:
                  description: Memory peaks, in bytes.
                  type: object
                  properties:
                    referenceTimestamp:
                      description: The time at which a sample has its nominal weight.
                      type: string
                      format: date-time
                      nullable: true
                    bucketWeights:
                      description: Relative weight by bucket index.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    totalWeight:
                      description: What the weights add up to at the reference time.
                      type: number
    - name: v1beta2
      served: false
      storage: false
      schema:
        openAPIV3Schema:
          description: Not served. Listed because older clusters name it among their stored versions.
          type: object
          x-kubernetes-preserve-unknown-fields: true
