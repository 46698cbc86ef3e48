# A stand-in for Argo's full CRD: typed fields, with a default.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workflows.argoproj.io
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: Workflow, plural: workflows}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              entrypoint: {type: string}
              shutdown: {type: string}
              templates:
                type: array
                items:
                  type: object
                  properties:
                    name: {type: string}
                    image: {type: string, default: busybox}
          status:
            type: object
            properties:
              phase: {type: string}
              message: {type: string}
              startedAt: {type: string, format: date-time}
              finishedAt: {type: string, format: date-time}
              progress: {type: string}
              compressedNodes: {type: string}
              offloadNodeStatusVersion: {type: string}
              resourcesDuration: {type: object, additionalProperties: {type: integer}}
              taskResultsCompletionStatus: {type: object, additionalProperties: {type: boolean}}
              persistentVolumeClaims:
                type: array
                items: {type: object, properties: {name: {type: string}}}
              storedTemplates:
                type: object
                additionalProperties: {type: object, properties: {image: {type: string}}}
              storedWorkflowTemplateSpec: {type: object, properties: {entrypoint: {type: string}}}
              nodes:
                type: object
                additionalProperties:
                  type: object
                  properties:
                    phase: {type: string}
                    message: {type: string}
                    startedAt: {type: string, format: date-time}
                    finishedAt: {type: string, format: date-time}
                    progress: {type: string}
                    resourcesDuration: {type: object, additionalProperties: {type: integer}}
                    children: {type: array, items: {type: string}}
                    outputs: {type: object, properties: {result: {type: string}}}
