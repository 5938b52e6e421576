apiVersion: v2
name: gantry
description: An admission webhook for GPU Workflows and catalog templates
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
