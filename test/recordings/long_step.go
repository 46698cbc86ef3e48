package recordings

import "time"

// LongStep is a healthy Workflow whose one pod has been at work for this long.
func LongStep(age time.Duration) *Recording {
	recording := LoadAged("v4.1.2/pod-image-missing", age)
	status := recording.Workflow().Object["status"].(map[string]any)
	for _, node := range status["nodes"].(map[string]any) {
		node := node.(map[string]any)
		node["phase"], node["message"] = "Running", ""
	}
	for _, pod := range recording.Pods() {
		pod.Object["status"] = map[string]any{"phase": "Running"}
	}
	return recording
}
