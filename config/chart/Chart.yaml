apiVersion: v2
name: wfmend
description: Corrects wrong node statuses in Argo Workflows
type: application
version: 0.1.0
appVersion: v0.1.0
