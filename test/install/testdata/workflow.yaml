apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  name: full
  labels:
    workflows.argoproj.io/completed: "true"
    workflows.argoproj.io/workflow-archiving-status: Archived
  annotations: {note: kept}
  finalizers: [example.com/kept]
spec:
  entrypoint: main
  templates: [{name: main}]
status:
  phase: Succeeded
  startedAt: "2025-01-01T00:00:00Z"
  finishedAt: null
  progress: 1/2
  nodes: {db: {phase: Failed, message: stopped, finishedAt: null, outputs: {result: kept}}}
  storedTemplates: {main: {image: busybox}}
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  name: bare
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  name: pending
  labels:
    workflows.argoproj.io/workflow-archiving-status: Pending
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  name: persisted
  labels:
    workflows.argoproj.io/workflow-archiving-status: Persisted
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  name: running
  annotations: {wfmend.io/repairs: "{}"}
status:
  phase: Running
  nodes: {db: {phase: Running}}
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  name: compressed
status:
  compressedNodes: H4sI
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  name: offloaded
status:
  offloadNodeStatusVersion: fnv:1
