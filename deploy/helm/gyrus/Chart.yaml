apiVersion: v2
name: gyrus
description: A team's shared memory of its code, for people and coding agents
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.27.0-0"
