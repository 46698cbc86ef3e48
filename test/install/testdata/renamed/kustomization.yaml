# A user's own overlay, with every component and other names.
sortOptions:
  order: fifo
namespace: platform
namePrefix: blue-
resources:
- ../../../../config/default
components:
- ../../../../config/components/ha
- ../../../../config/components/database
- ../../../../config/components/archive-cronjob
