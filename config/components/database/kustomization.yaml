apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
# Offloaded nodes. The Secret wfmend-database is yours to create, with the connection URL under `url`.
patches:
- target: {kind: Deployment, name: wfmend}
  patch: |-
    - op: add
      path: /spec/template/spec/containers/0/args/-
      value: --database-url-file=/etc/wfmend/database/url
- patch: |-
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: wfmend
    spec:
      template:
        spec:
          containers:
          - name: wfmend
            volumeMounts:
            - name: database
              mountPath: /etc/wfmend/database
              readOnly: true
          volumes:
          - name: database
            secret:
              secretName: wfmend-database
