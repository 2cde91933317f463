apiVersion: v2
name: gpuinv
description: Labels each Node with its GPUs and their health, and keeps the fleet's inventory
version: 0.3.0
appVersion: 0.3.0
# The policy needs the name of a pod's node in its token.
kubeVersion: ">=1.30.0-0"
