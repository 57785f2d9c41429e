apiVersion: v2
name: forensics
description: A black-box recorder for the containers of each node, and a CronJob that explains their crashes.
type: application
version: 0.1.0
appVersion: 0.1.0
# For the field appArmorProfile.
kubeVersion: ">=1.30.0-0"
