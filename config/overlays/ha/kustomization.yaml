apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
sortOptions:
  order: fifo
namespace: wfmend-system
resources:
- ../../default
components:
- ../../components/ha
