# A binding that names a missing policy confines nobody, and older kustomize does not know this reference.
nameReference:
- group: admissionregistration.k8s.io
  kind: ValidatingAdmissionPolicy
  fieldSpecs:
  - group: admissionregistration.k8s.io
    kind: ValidatingAdmissionPolicyBinding
    path: spec/policyName
