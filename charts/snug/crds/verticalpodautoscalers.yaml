apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: verticalpodautoscalers.autoscaling.k8s.io
  annotations:
    api-approved.kubernetes.io: https://github.com/kubernetes/kubernetes/pull/63797
spec:
  group: autoscaling.k8s.io
  scope: Namespaced
  names:
    kind: VerticalPodAutoscaler
    listKind: VerticalPodAutoscalerList
    plural: verticalpodautoscalers
    singular: verticalpodautoscaler
    shortNames:
      - vpa
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Mode
          type: string
          jsonPath: .spec.updatePolicy.updateMode
        - name: CPU
          type: string
          jsonPath: .status.recommendation.containerRecommendations[0].target.cpu
        - name: Mem
          type: string
          jsonPath: .status.recommendation.containerRecommendations[0].target.memory
        - name: Provided
          type: string
          jsonPath: .status.conditions[?(@.type=='RecommendationProvided')].status
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: MinReplicas
          type: integer
          jsonPath: .spec.updatePolicy.minReplicas
          priority: 1
        - name: OOMSeconds
          type: integer
          jsonPath: .spec.updatePolicy.evictAfterOOMSeconds
          priority: 1
      schema:
        openAPIV3Schema:
          description: Keeps the CPU and memory of a workload's pods in line with what they use.
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: Which pods to size, and how.
              type: object
              required:
                - targetRef
              properties:
                targetRef:
                  description: The workload whose pods are sized, in the same namespace.
                  type: object
                  required:
                    - kind
                    - name
                  properties:
                    apiVersion:
                      description: Its group and version, such as apps/v1.
                      type: string
                    kind:
                      description: Its kind, such as Deployment.
                      type: string
                    name:
                      description: Its name.
                      type: string
                  x-kubernetes-map-type: atomic
                recommenders:
                  description: The one recommender that serves this object. The one named "default" if empty.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        description: The recommender's name.
                        type: string
                startupBoost:
                  description: Extra CPU for every container while its pod starts.
                  type: object
                  properties:
                    cpu:
                      description: How much CPU to add, and for how long.
                      type: object
                      required:
                        - type
                      properties:
                        type:
                          description: Which of factor and quantity applies.
                          type: string
                          enum:
                            - Factor
                            - Quantity
                        factor:
                          description: Multiplies the CPU request. At least 1.
                          type: integer
                          format: int32
                        quantity:
                          description: Added to the CPU request.
                          anyOf:
                            - type: integer
                            - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        durationSeconds:
                          description: How long the boost lasts once the pod is Ready. 0 by default.
                          type: integer
                          format: int32
                      x-kubernetes-validations:
                        - rule: (self.type == 'Factor') == has(self.factor)
                          message: factor must be set for type Factor, and only then
                        - rule: (self.type == 'Quantity') == has(self.quantity)
                          message: quantity must be set for type Quantity, and only then
                updatePolicy:
                  description: When recommendations reach the pods.
                  type: object
                  properties:
                    updateMode:
                      description: Off only recommends. Initial sizes new pods. Recreate (the default) also evicts
                        running pods, and Auto is its deprecated name. InPlaceOrRecreate resizes running pods, and
                        evicts where it cannot. InPlace resizes and never evicts.
                      type: string
                      enum:
                        - 'Off'
                        - Initial
                        - Recreate
                        - InPlaceOrRecreate
                        - InPlace
                        - Auto
                    minReplicas:
                      description: No pod is disrupted while fewer than this many are alive. Overrides --min-replicas.
                      type: integer
                      format: int32
                    evictionRequirements:
                      description: A running pod is changed only if one of its containers meets all of these.
                      type: array
                      items:
                        type: object
                        required:
                          - resources
                          - changeRequirement
                        properties:
                          resources:
                            description: The requirement is met if it holds for any of these.
                            type: array
                            items:
                              type: string
                          changeRequirement:
                            description: How the target must compare with the request.
                            type: string
                            enum:
                              - TargetHigherThanRequests
                              - TargetLowerThanRequests
                    evictAfterOOMSeconds:
                      description: A container that is OOM-killed sooner than this after its start makes its pod
                        due for an update. Overrides --evict-after-oom-threshold.
                      type: integer
                      format: int32
                      minimum: 1
                resourcePolicy:
                  description: Bounds on what is recommended and changed.
                  type: object
                  properties:
                    containerPolicies:
                      description: A container takes the first entry with its name, else the last one named "*".
                        Entries are not merged.
                      type: array
                      items:
                        type: object
                        properties:
                          containerName:
                            description: A container's name, or "*". A sidecar is sized only if it is named.
                            type: string
                          mode:
                            description: Off leaves the container alone. Auto by default.
                            type: string
                            enum:
                              - Auto
                              - 'Off'
                          minAllowed:
                            description: The smallest requests to recommend.
                            type: object
                            additionalProperties:
                              anyOf:
                                - type: integer
                                - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                          maxAllowed:
                            description: The largest requests to recommend.
                            type: object
                            additionalProperties:
                              anyOf:
                                - type: integer
                                - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                          controlledResources:
                            description: Which of cpu and memory to size. Both by default.
                            type: array
                            items:
                              type: string
                          controlledValues:
                            description: RequestsAndLimits (the default) keeps each limit in its ratio to the request.
                              RequestsOnly never changes a limit.
                            type: string
                            enum:
                              - RequestsAndLimits
                              - RequestsOnly
                          oomBumpUpRatio:
                            description: The factor by which memory grows after an OOM kill. At least 1. Overrides
                              --oom-bump-up-ratio.
                            anyOf:
                              - type: integer
                              - type: string
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          oomMinBumpUp:
                            description: The least by which memory grows after an OOM kill. Overrides --oom-min-bump-up-bytes.
                            anyOf:
                              - type: integer
                              - type: string
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          memoryAggregationIntervalSeconds:
                            description: The length of the window from which one memory peak is kept. Overrides
                              --memory-aggregation-interval.
                            type: integer
                            format: int32
                            minimum: 1
                          memoryAggregationIntervalCount:
                            description: How many such windows history lasts without a new sample. Overrides --memory-aggregation-interval-count.
                            type: integer
                            format: int64
                            minimum: 1
                          startupBoost:
                            description: Extra CPU for this container while its pod starts. Overrides spec.startupBoost.
                            type: object
                            properties:
                              cpu:
                                description: How much CPU to add, and for how long.
                                type: object
                                required:
                                  - type
                                properties:
                                  type:
                                    description: Which of factor and quantity applies.
                                    type: string
                                    enum:
                                      - Factor
                                      - Quantity
                                  factor:
                                    description: Multiplies the CPU request. At least 1.
                                    type: integer
                                    format: int32
                                  quantity:
                                    description: Added to the CPU request.
                                    anyOf:
                                      - type: integer
                                      - type: string
                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                    x-kubernetes-int-or-string: true
                                  durationSeconds:
                                    description: How long the boost lasts once the pod is Ready. 0 by default.
                                    type: integer
                                    format: int32
                                x-kubernetes-validations:
                                  - rule: (self.type == 'Factor') == has(self.factor)
                                    message: factor must be set for type Factor, and only then
                                  - rule: (self.type == 'Quantity') == has(self.quantity)
                                    message: quantity must be set for type Quantity, and only then
            status:
              description: What the autoscaler last worked out.
              type: object
              properties:
                observedGeneration:
                  description: The generation of the spec that this status answers.
                  type: integer
                  format: int64
                  minimum: 0
                recommendation:
                  description: The requests that the pods should have.
                  type: object
                  properties:
                    containerRecommendations:
                      description: One entry per container, by name.
                      type: array
                      items:
                        type: object
                        required:
                          - target
                        properties:
                          containerName:
                            description: The container's name.
                            type: string
                          target:
                            description: The recommended requests, within the policy.
                            type: object
                            additionalProperties:
                              anyOf:
                                - type: integer
                                - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                          lowerBound:
                            description: Requests below these are too small.
                            type: object
                            additionalProperties:
                              anyOf:
                                - type: integer
                                - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                          upperBound:
                            description: Requests above these are wasteful.
                            type: object
                            additionalProperties:
                              anyOf:
                                - type: integer
                                - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                          uncappedTarget:
                            description: The target before minAllowed and maxAllowed. For information only.
                            type: object
                            additionalProperties:
                              anyOf:
                                - type: integer
                                - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                conditions:
                  description: Whether there is a recommendation, and what keeps it from the pods.
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                    properties:
                      type:
                        description: What the condition is about.
                        type: string
                      status:
                        description: True, False or Unknown.
                        type: string
                      lastTransitionTime:
                        description: When the status last changed.
                        type: string
                        format: date-time
                      reason:
                        description: The cause, in one word.
                        type: string
                      message:
                        description: The cause, for people.
                        type: string
                      observedGeneration:
                        description: The generation of the spec that the condition answers.
                        type: integer
                        format: int64
                        minimum: 0
    - name: v1beta2
      served: false
      storage: false
      schema:
        openAPIV3Schema:
          description: Not served. Listed because older clusters name it among their stored versions.
          type: object
          x-kubernetes-preserve-unknown-fields: true
