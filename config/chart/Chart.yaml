apiVersion: v2
name: wfmend
description: Corrects wrong node statuses in Argo Workflows
type: application
# A release replaces both versions with its tag.
version: 0.1.0
appVersion: v0.1.0
# The suffix admits versions such as 1.30.2-eks-1552ad0.
kubeVersion: ">=1.30.0-0"
keywords: [argo-workflows, operator]
annotations:
  artifacthub.io/license: Apache-2.0
