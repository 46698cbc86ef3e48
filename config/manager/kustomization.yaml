apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- service_account.yaml
- leader_election.yaml
- service.yaml
- deployment.yaml
