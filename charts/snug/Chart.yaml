apiVersion: v2
name: snug
description: A vertical pod autoscaler that right-sizes pods in place and never causes an outage
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.28.0-0"
keywords: [autoscaling, vpa, vertical-pod-autoscaler]
