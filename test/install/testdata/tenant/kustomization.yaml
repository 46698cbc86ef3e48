resources:
- ../../../../config/overlays/namespaced
components:
- ../../../../config/components/namespaced-policies
