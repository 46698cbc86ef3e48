# Two references that kustomize does not know, and would break when it adds a prefix.
nameReference:
  - kind: ServiceAccount
    fieldSpecs:
      - kind: Secret
        path: metadata/annotations/kubernetes.io\/service-account.name
  - kind: Secret
    fieldSpecs:
      - kind: ServiceMonitor
        path: spec/endpoints/authorization/credentials/name
