apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sizingpolicies.snug.vpa
spec:
  group: snug.vpa
  scope: Cluster
  names:
    kind: SizingPolicy
    listKind: SizingPolicyList
    plural: sizingpolicies
    singular: sizingpolicy
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Priority, type: integer, jsonPath: .spec.priority}
        - {name: Mode, type: string, jsonPath: .spec.createVPAs.updateMode}
        - {name: Selected, type: integer, jsonPath: .status.selected}
        - {name: Applied, type: integer, jsonPath: .status.applied}
        - {name: Enrolled, type: integer, jsonPath: .status.enrolled}
        - {name: Waiting, type: integer, jsonPath: .status.waiting}
        - {name: Valid, type: string, jsonPath: '.status.conditions[?(@.type=="Valid")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: >-
            The rules by which snug sizes the workloads that it selects. One policy applies to a workload, whole: that
            of the highest priority, then the first name. A VPA's annotations outrank it, and it outranks snug's flags.
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                namespaceSelector:
                  description: Selects namespaces by their labels. All of them if left out.
                  type: object
                  properties:
                    matchLabels:
                      type: object
                      maxProperties: 64
                      additionalProperties:
                        type: string
                        maxLength: 63
                        pattern: '^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$'
                      x-kubernetes-validations:
                        - rule: self.all(key, key.matches('^([a-z0-9.-]+/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$'))
                          message: each key must be a label's key
                    matchExpressions:
                      type: array
                      maxItems: 64
                      items:
                        type: object
                        required: [key, operator]
                        properties:
                          key:
                            type: string
                            maxLength: 317
                            pattern: '^([a-z0-9.-]+/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$'
                          operator:
                            type: string
                            enum: [In, NotIn, Exists, DoesNotExist]
                          values:
                            type: array
                            items:
                              type: string
                              maxLength: 63
                              pattern: '^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$'
                        x-kubernetes-validations:
                          - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                            message: In and NotIn need values, and Exists and DoesNotExist take none
                workloadSelector:
                  description: Selects workloads by their own labels, not by those of their pods. All of them if left out.
                  type: object
                  properties:
                    matchLabels:
                      type: object
                      maxProperties: 64
                      additionalProperties:
                        type: string
                        maxLength: 63
                        pattern: '^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$'
                      x-kubernetes-validations:
                        - rule: self.all(key, key.matches('^([a-z0-9.-]+/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$'))
                          message: each key must be a label's key
                    matchExpressions:
                      type: array
                      maxItems: 64
                      items:
                        type: object
                        required: [key, operator]
                        properties:
                          key:
                            type: string
                            maxLength: 317
                            pattern: '^([a-z0-9.-]+/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$'
                          operator:
                            type: string
                            enum: [In, NotIn, Exists, DoesNotExist]
                          values:
                            type: array
                            items:
                              type: string
                              maxLength: 63
                              pattern: '^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$'
                        x-kubernetes-validations:
                          - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                            message: In and NotIn need values, and Exists and DoesNotExist take none
                priority:
                  description: Of the policies that select a workload, the one with the highest applies.
                  type: integer
                  format: int32
                  default: 0
                createVPAs:
                  description: >-
                    Gives a VPA to each selected Deployment, StatefulSet, DaemonSet and CronJob that has none.
                    kube-system and snug's namespace must be selected by the label kubernetes.io/metadata.name.
                  type: object
                  properties:
                    updateMode:
                      description: The mode of those VPAs. In YAML, "Off" needs its quotation marks.
                      type: string
                      enum: ["Off", Initial, Recreate, Auto, InPlaceOrRecreate, InPlace]
                      default: "Off"
                algorithm:
                  description: How usage is turned into targets.
                  type: string
                  enum: [classic, steady, adaptive, lean]
                limits:
                  description: The limit rule for each resource.
                  type: object
                  properties:
                    cpu:
                      type: string
                      enum: [Keep, Fit, Proportional, Remove]
                    memory:
                      type: string
                      enum: [Keep, Fit, Proportional]
                minHistory:
                  description: The history that a container needs before anything falls, such as 72h or 3d.
                  type: string
                  maxLength: 32
                  pattern: '^(0|([0-9]+(\.[0-9]+)?(ms|s|m|h|d|w))+)$'
                disruptionWindows:
                  description: >-
                    Outside these, nothing is restarted or evicted but to end OOM kills. If left out, any time will do.
                  type: array
                  minItems: 1
                  maxItems: 64
                  items:
                    type: object
                    properties:
                      days:
                        description: The days on which the window opens. Every day if left out.
                        type: array
                        minItems: 1
                        items:
                          type: string
                          enum: [Mon, Tue, Wed, Thu, Fri, Sat, Sun]
                      from:
                        description: When it opens. 00:00 if left out.
                        type: string
                        maxLength: 5
                        pattern: '^([01]?[0-9]|2[0-3]):[0-5][0-9]$'
                      to:
                        description: When it shuts, which is on the next day if that is before `from`. 24:00 if left out.
                        type: string
                        maxLength: 5
                        pattern: '^(([01]?[0-9]|2[0-3]):[0-5][0-9]|24:00)$'
                      timeZone:
                        description: A name from the IANA database, such as Europe/Berlin. UTC if left out.
                        type: string
                        maxLength: 64
                        pattern: '^[A-Z][-A-Za-z0-9_+/]*$'
                        x-kubernetes-validations:
                          - rule: timestamp('2024-01-01T00:00:00Z').getHours(self) >= 0
                            message: must be a time zone such as Europe/Berlin
                    x-kubernetes-validations:
                      - rule: '!has(self.from) || !has(self.to) || self.from != self.to'
                        message: from and to must differ; for a whole day, leave both out
            status:
              type: object
              properties:
                observedGeneration:
                  type: integer
                  format: int64
                selected:
                  description: The workloads that the selectors match.
                  type: integer
                applied:
                  description: Those of them for which no other policy outranks this one.
                  type: integer
                enrolled:
                  description: Those of them that have a VPA from createVPAs, in its mode.
                  type: integer
                waiting:
                  description: Those whose VPA is still to be created or changed.
                  type: integer
                withOwnVPA:
                  description: Those that have a VPA that a person wrote, and so get none.
                  type: integer
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
