apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
# Archived Workflows whose object is gone. The Secret wfmend-archive-database is yours to create, with the
# connection URL under `url`. Only the CronJob mounts it: the operator never gets to update the archive.
resources:
- rbac.yaml
- cronjob.yaml
components:
- ../ceilings
