package witness

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// controllerWork is when Argo's controller last changed a namespace's Workflows.
type controllerWork struct {
	workflow string
	at       time.Time
	// otherAt is the last time for any other Workflow.
	otherAt time.Time
}

// SawControllerWork notes that a Workflow has just changed in a way that only Argo's controller causes.
func (w *Witness) SawControllerWork(key types.NamespacedName) {
	w.mu.Lock()
	defer w.mu.Unlock()
	work := w.controllerWork[key.Namespace]
	if work.workflow != key.Name {
		work.workflow, work.otherAt = key.Name, work.at
	}
	work.at = time.Now()
	w.controllerWork[key.Namespace] = work
}

// ControllerActiveAt is when Argo's controller was last seen at work on another Workflow of this one's
// namespace, or zero.
func (w *Witness) ControllerActiveAt(key types.NamespacedName) time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	work := w.controllerWork[key.Namespace]
	if work.workflow == key.Name {
		return work.otherAt
	}
	return work.at
}

// ForgetControllerWork is for a namespace that has opted out or gone.
func (w *Witness) ForgetControllerWork(namespace string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.controllerWork, namespace)
}
